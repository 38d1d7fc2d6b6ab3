"""`ranktop cluster --from`: what Slurm's many ways to say a thing come to."""

import json
import signal

import pytest

from support.clusters import by, gpus_of
from support.saved_slurm import job_json, job_text, node_text, wrapped
from support.waiting import wait_until


def save(here, content, name="saved"):
    path = here.folder / name
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
    path.write_bytes(text if isinstance(text, bytes) else text.encode(errors="surrogateescape"))
    return path


def read(here, *contents):
    return here.json("cluster", "--from", *(save(here, text, f"saved{i}") for i, text in enumerate(contents)))


@pytest.mark.parametrize(
    ("gres", "used", "expected"),
    [
        ("gpu:8(S:0-3)", "gpu:3(IDX:0,2,5)", [(None, 8, 3)]),
        ("gpu:a100:2(S:2,7)", "gpu:a100:1(IDX:1)", [("a100", 2, 1)]),
        (
            "gpu:turing:1,gpu:ampere:3",
            "gpu:ampere:2(IDX:1,3),gpu:turing:0(IDX:N/A)",
            [("turing", 1, 0), ("ampere", 3, 2)],
        ),
        (
            "gpu:ampere:6(S:0-1),gpu:1g.10gb:28(S:0-1)",
            "gpu:ampere:0,gpu:1g.10gb:9",
            [("ampere", 6, 0), ("1g.10gb", 28, 9)],
        ),
        ("gpu:nvidia_h200_nvl_4g.71gb:2", "gpu:0", [("nvidia_h200_nvl_4g.71gb", 2, 0)]),
        (
            "gpu:2080:4,nsight:no_consume:1,gpumem:no_consume:11G",
            "nsight:0,gpu:2080:4(IDX:0-3)",
            [("2080", 4, 4)],
        ),
        ("gpu:a40:2(S:0),gpu:a40:2(S:1),mps:400", "gpu:(null):3(IDX:0-2),mps:0", [("a40", 4, 3)]),
        ("(null)", None, []),
    ],
)
def test_a_nodes_gpus(here, gres, used, expected):
    (node,) = read(here, node_text("n1", gres, used))["nodes"]
    assert gpus_of(node) == expected
    assert node["cpus"] == {"total": 64, "used": 2}
    assert node["memory_bytes"] == {"total": 256 << 30, "used": 4 << 30}


@pytest.mark.parametrize(
    ("shards", "shared"), [("shard:a100:9(0/8,1/8,8/8,0/8)", 2), ("shard:9", 2), ("shard:1(IDX:3)", 1)]
)
def test_shards_take_a_gpu_without_adding_one(here, shards, shared):
    (node,) = read(here, node_text("n1", "gpu:a100:4,shard:a100:32", f"gpu:a100:1(IDX:0),{shards}"))["nodes"]
    assert gpus_of(node) == [("a100", 4, 1)]
    assert (node["gpus"][0]["shared"], node["gpus"][0]["free"]) == (shared, 3 - shared)


def test_without_gres_used_the_tres_or_the_jobs_tell_and_otherwise_it_is_unknown(here):
    nodes = node_text("n1", "gpu:v100:4") + node_text("n2", "gpu:v100:4")
    nodes += node_text("n3", "gpu:v100:4", AllocTRES="cpu=2,gres/gpu=3,gres/gpu:v100=3")
    nodes += node_text("n4", "gpu:v100:4", State="IDLE", CPUAlloc=0, AllocMem=0)
    document = read(here, nodes, job_text(7, TresPerNode="gpu:2"))
    assert [node["gpus"][0]["used"] for node in document["nodes"]] == [2, None, 3, 0]
    assert document["nodes"][0]["gpu_jobs"] == ["7", "7", None, None]


@pytest.mark.parametrize(
    ("fields", "gpus"),
    [
        ({"TresPerNode": "N/A", "TRES": "cpu=1,gres/gpu=1"}, 1),
        ({"TRES": "cpu=1,gres/gpu=2,gres/gpu:a100=2,gres/gpumem=80G"}, 2),
        ({"TRES": "gres/gpu:a100=2,gres/gpu:h100=1"}, 3),
        *(({"NumNodes": 16, "TresPerNode": f"{prefix}gpu:4"}, 64) for prefix in ("", "gres:", "gres/")),
        ({"NumNodes": "2-4", "TresPerNode": "gres/gpu:a100"}, 2),
        ({"NumTasks": 6, "TresPerTask": "cpu=4,gres/gpu=2"}, 12),
        ({"NumNodes": 3, "Socks/Node": 2, "TresPerSocket": "gres/gpu:1"}, 6),
        ({"TresPerJob": "gres/gpu:h100:5"}, 5),
        ({"TresPerNode": "gres/shard:4"}, 0),
    ],
)
def test_a_jobs_gpus(here, fields, gpus):
    assert read(here, job_text(1, JobState="PENDING", **fields))["jobs"][0]["gpus"] == gpus


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        ("linux[1,2]", ["linux1", "linux2"]),
        ("nodeA,nodeB[001,003],nodeC", ["nodeA", "nodeB001", "nodeB003", "nodeC"]),
    ],
)
def test_a_jobs_nodes(here, hosts, expected):
    assert read(here, job_text(1, NodeList=hosts))["jobs"][0]["nodes"] == expected


RESOURCES = {
    "21.08": {"nodes": "n[1-2]", "allocated_nodes": {"0": {"cpus": 1}, "1": {"cpus": 1}}},
    "22.05": {"nodes": "n[1-2]", "allocated_nodes": [{"nodename": "n1"}, {"nodename": "n2"}]},
    "24.05": {"nodes": {"list": "n[1-2]", "allocation": [{"name": "n1"}, {"name": "n2"}]}},
}


@pytest.mark.parametrize("release", RESOURCES)
def test_json_of_each_schema_says_which_job_has_which_gpu(here, release):
    old = {"job_state": "RUNNING", "start_time": 1_700_000_000, "time_limit": 60, "array_task_id": None}
    job = job_json(5, nodes="n[1-2]", job_resources=RESOURCES[release], **({} if release == "24.05" else old))
    job["gres_detail"] = ["gpu:a100:1(IDX:3)", "gpu:a100:2(IDX:0,2)"]
    nodes = node_text("n1", "gpu:a100:4", "gpu:a100:1") + node_text("n2", "gpu:a100:4", "gpu:a100:2")
    document = read(here, nodes, {"jobs": [job], "last_update": wrapped(1_700_000_600)})
    assert [node["gpu_jobs"] for node in document["nodes"]] == [
        [None, None, None, "5"],
        ["5", None, "5", None],
    ]
    (shown,) = document["jobs"]
    assert (shown["state"], shown["gpus"], shown["nodes"]) == ("RUNNING", 3, ["n1", "n2"])
    assert (shown["used_seconds"], shown["left_seconds"]) == (600, 3000)


def test_json_of_arrays_parts_and_flags(here):
    array = {"array_job_id": wrapped(12)}
    jobs = [
        job_json(15, **array, array_task_id=wrapped(3)),
        job_json(12, **array, array_task_string="5-99:2%4", job_state=["PENDING"]),
        job_json(21, het_job_id=wrapped(20), het_job_offset=wrapped(1)),
        job_json(30, job_state=["CANCELLED", "COMPLETING"]),
        job_json(31, job_state=["HIBERNATING"], novelty={"a": [1]}),
    ]
    assert {job["id"]: (job["state"], job["tasks"]) for job in read(here, jobs)["jobs"]} == {
        "12_3": ("RUNNING", 1),
        "12_[5-99:2%4]": ("PENDING", 48),
        "20+1": ("RUNNING", 1),
        "30": ("COMPLETING", 1),
        "31": ("HIBERNATING", 1),
    }


def test_sinfos_json_and_tables_list_a_node_once_for_all_its_partitions(here):
    def like_nodes(partition):
        return {
            "node": {"state": ["MIXED", "DRAIN"]},
            "nodes": {"nodes": ["n1", "n2"]},
            "cpus": {"allocated": 8, "maximum": 64},
            "gres": {"total": "gpu:l4:2", "used": "gpu:l4:1(IDX:0)"},
            "partition": {"name": partition},
        }

    table = "NODELIST|STATE|CPUS|GRES|PARTITION\nn3|drng*|8|gpu:2|a*\nn3|drng*|8|gpu:2|b\n"
    nodes = read(here, {"sinfo": [like_nodes("a"), like_nodes("b")]}, table)["nodes"]
    assert [sorted(node["partitions"]) for node in nodes] == [["a", "b"]] * 3
    assert [node["condition"] for node in nodes] == ["draining", "draining", "down"]
    assert (gpus_of(nodes[1]), nodes[1]["cpus"]["used"]) == ([("l4", 2, 1)], 4)


@pytest.mark.parametrize(
    "name",
    [
        "a|b;c,d\x1f \t e",
        "x JobState=FAILED NodeList=n9 Nodes=n1 CPU_IDs=0 Mem=1 GRES=gpu:4(IDX:0-3)",
        "x\nJobId=9 JobName=y\n   UserId=root(0) GroupId=root(0)\n   JobState=PENDING",
        "x\n\nNodeName=n7 State=IDLE",
        "\x1b]0;title\x07\x1b[2J\udcff\u202e",
    ],
)
def test_a_name_changes_nothing(here, name):
    def documents(job_name):
        share = "Nodes=n1 CPU_IDs=0-1 Mem=4096 GRES=gpu:1(IDX:2)"
        yield read(
            here, node_text("n1", "gpu:4", "gpu:1") + job_text(1, name=job_name, shares=share) + job_text(2)
        )
        yield read(here, json.dumps({"jobs": [job_json(1, name=job_name), job_json(2)]}, ensure_ascii=False))

    for odd, plain in zip(documents(name), documents("plain"), strict=True):
        assert odd["jobs"][0]["name"] == name.replace("\udcff", "\ufffd")
        assert ([{**job, "name": ""} for job in odd["jobs"]], odd["nodes"]) == (
            [{**job, "name": ""} for job in plain["jobs"]],
            plain["nodes"],
        )
    text = here.ranktop("cluster", "--from", save(here, job_text(1, name=name))).checked().stdout
    assert all(character.isprintable() for character in text.replace("\n", ""))


@pytest.mark.parametrize("delimiter", "|\t;,")
def test_a_table_may_have_any_usual_delimiter_and_a_rule(here, delimiter):
    table = "JOBID|ST|NAME\n-----|--|----\n7_1|R|train\n8|PD|\n".replace("|", delimiter)
    assert {job["id"] for job in read(here, table)["jobs"]} == {"7_1", "8"}
    spoilt = here.write("spoilt", table.replace("8", "8.0"))
    assert "line 4: '8.0' is not a job's id" in here.ranktop("cluster", "--from", spoilt).checked(1).stderr


SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "prompts": lambda text: f"Welcome!\n[me@login ~]$ ask-slurm\n{text}\n[me@login ~]$ \n".encode(),
    "indented": lambda text: "".join(f"\t {line} \n\n" for line in text.splitlines()).encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(here, saving):
    reason = "fan = broken [root@2025-01-01T00:00:00]"
    texts = [
        node_text("n1", "gpu:4", "gpu:1", Reason=reason) + job_text(1),
        json.dumps([job_json(2)], indent=1),
    ]
    clean, saved = read(here, *texts), read(here, *map(SAVINGS[saving], texts))
    assert (saved["nodes"], saved["jobs"]) == (clean["nodes"], clean["jobs"])
    assert (saved["nodes"][0]["reason"], len(saved["jobs"])) == ("fan = broken", 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("JOBID PARTITION NAME\n1 main x\n", "neither Slurm's JSON"),
        (b"\x1f\x8b\x08\x00\x00", "it is not text"),
        (json.dumps({"jobs": [job_json(1)]})[:-30], "the JSON breaks off"),
        ('{"jobs": [\n{"job_id": 1,, "job_state": "RUNNING"}]}', "begins on line 2 is faulty"),
        ('{"jobs": [], "errors": [{"error": "Unable to contact"}]}', "Slurm's error in place of an answer"),
        ('{"name": "a-package"}', "no list of jobs"),
        (job_text(1) + "JobId=2 JobName=cut", "has no JobState"),
        (job_text(1, NodeList="n[1-999999999]"), "more than 4000000 nodes"),
        (job_text(1, NodeList="n[3-1]"), "bad host list"),
        (node_text("n1", "gpu:2000"), "more than 1024 GPUs on n1"),
        ('{"jobs": [' + "[" * 100_000, "the JSON breaks off"),
    ],
    ids=lambda value: value if value[:1].islower() and len(value) < 40 else "",
)
def test_a_bad_file_is_refused_by_name(here, content, message):
    path = save(here, content)
    outcome = here.ranktop("cluster", "--from", path).checked(1)
    assert f"{path}: " in outcome.stderr
    assert message in outcome.stderr
    assert outcome.stdout == ""


def test_standard_input_and_an_empty_queue(here):
    outcome = here.run(
        here.program, "cluster", "--from", "-", stdin=node_text("n1") + "No jobs in the system\n"
    )
    assert "no jobs" in outcome.checked().stdout
    assert by("name", read(here, node_text("n1"), {"jobs": []})["nodes"]).keys() == {"n1"}


def test_an_interrupt_ends_the_wait_for_standard_input(here):
    terminal = here.terminal(here.program, "cluster", "--debug", "log", "--from", "-")
    wait_until((here.folder / "log").exists, "the program's start")
    terminal.press("C-c")
    assert terminal.wait_for_exit() == -signal.SIGINT
