"""`ranktop cluster` on a made-up cluster: its totals, filters, config file, --fit and screen."""

import getpass
import re
import time

import pytest

from support.clusters import by
from support.saved_slurm import job_text, large_jobs_text, large_nodes, node_text

ME = getpass.getuser()
CONFIG = """\ufeff# Our site\r
columns = id, user, state ; short\r
\r
[group students]\r
account = stud*\r
[filter "waiting"]\r
State: pd\r
user = !bob\r
"""


@pytest.fixture
def saved(here):
    def task(number):
        share = f"Nodes=n2 CPU_IDs={number} Mem=1024 GRES=gpu:h100:1(IDX:{number})"
        return job_text(30 + number, "bob", "sweep", share, ArrayJobId=20, ArrayTaskId=number, NodeList="n2")

    soon = int(time.time()) + 7230
    waiting = {"JobState": "PENDING", "NodeList": "", "TresPerJob": "gres/gpu:8"}
    records = [
        node_text("n1", "gpu:nvidia_a100_80gb:4", "gpu:nvidia_a100_80gb:3(IDX:0-1,3)"),
        node_text("n2", "gpu:h100:8", "gpu:h100:3(IDX:0-2)", Partitions="main,fast", AvailableFeatures="ib"),
        node_text("n3", "gpu:h100:8", "gpu:0", CPUAlloc=64, State="ALLOCATED"),
        node_text("n4", "gpu:h100:8", "gpu:0", AllocMem=262144 - 9000),
        node_text(
            "n5", "gpu:h100:8", "gpu:0", State="IDLE+DRAIN", Reason="bad fan [root@2025-01-01T00:00:00]"
        ),
        node_text("n6", "gpu:h100:8", "gpu:0", State="IDLE"),
        job_text(10, ME, "mine", "Nodes=n1 CPU_IDs=0-1 Mem=4096 GRES=gpu:nvidia_a100_80gb:2(IDX:0-1)"),
        *map(task, range(3)),
        job_text(
            40,
            "cat",
            "big",
            Account="students",
            Priority=900,
            Reason="QOSMaxGRESPerUser",
            StartTime=soon,
            **waiting,
        ),
        job_text(41, "bob", "odd", Reason="SomethingNew", Partition="fast", **waiting),
        f"ReservationName=course StartTime=1000 EndTime={soon} Nodes=n6 Users=cat TRES=cpu=64\n",
        f"ReservationName=works StartTime={soon} EndTime={soon + 600} Nodes=n[1-6] Flags=MAINT,SPEC_NODES\n",
        "Name|GrpTRES|MaxTRESPU\nnormal|gres/gpu=30|gres/gpu=2,mem=1T\n",
    ]
    return here.write("saved.txt", "".join(records))


def ids(here, *options):
    return [job["id"] for job in here.json("cluster", "--from", *options)["jobs"]]


def test_every_gpu_is_in_one_total(here, saved):
    document = here.json("cluster", "--from", saved)
    h100 = by("type", document["gpus"])["h100"]
    assert [h100[key] for key in ("total", "used", "free", "stranded", "unavailable")] == [40, 3, 7, 14, 16]
    assert [node["stranded_by"] for node in document["nodes"]] == [None, None, "cpus", "memory", None, None]
    assert [node["condition"] for node in document["nodes"]][4:] == ["drained", "reserved"]
    assert [(user["user"], user["gpus"]) for user in document["users"]] == [("bob", 3), (ME, 2), ("cat", 0)]
    assert [
        (limit["scope"], limit["resource"], limit["used"], limit["limit"]) for limit in document["limits"]
    ] == [
        ("user", "gpu", 2, 2),
        ("user", "mem", 4 << 30, 1 << 40),
        ("all", "gpu", 5, 30),
    ]


def test_the_text(here, saved):
    text = here.ranktop("cluster", "--from", saved).checked().stdout
    for wanted in (
        "maintenance in 2h 00m",
        rf"n1  @-@ \. o .* {ME}:10",
        r"n2  # # # \. .* bob:20_0 20_1 20_2",
        "n3  ! ! .* 0 CPUs left",
        "n5  d d .* drained: bad fan",
        "n6  r r .* reserved: course, for cat",
        "1 by hidden jobs",
        "QOS normal: you 2/2 GPUs",
        r"\+ 20_\[0-2\] +sweep +bob .* 3 +12G .* 3 tasks on n2",
        "in 2h 00m +the user is at the QOS's limit on GPUs",
        "41 .* SomethingNew",
    ):
        assert re.search(wanted, text), wanted
    assert "\n  20_1 " in here.ranktop("cluster", "--from", saved, "--unfold").stdout


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "10 20_0 20_1 20_2 41 40"),
        (["--mine"], "10"),
        (["--user", "cat,b*", "--state", "PD"], "41 40"),
        (["--user", "!bob", "--account", "lab"], "10"),
        (["--partition", "fast"], "41"),
        (["--text", "SWEEP _1"], "20_1"),
        (["--state", "pending", "--sort", "priority"], "40 41"),
        (["--sort=-gpus"], "20_0 20_1 20_2 10 40 41"),
    ],
)
def test_filters_and_order(here, saved, options, expected):
    assert ids(here, saved, *options) == expected.split()


def test_a_config_file_gives_groups_filters_and_defaults(here, saved):
    (here.folder / "ranktop").mkdir()
    config = here.write("ranktop/cluster.conf", CONFIG)
    assert ids(here, saved, "--config", config, "--filter", "waiting") == ["40"]
    assert ids(here, saved, "--config", config, "--filter", "students", "--mine") == []
    text = here.ranktop("cluster", "--from", saved, env={"XDG_CONFIG_HOME": here.folder}).checked().stdout
    assert re.search(r"ID +USER +ST\n", text)
    assert "by group: students 0" in text

    by_group = here.write("other.conf", "[group staff]\nunix-group = 4321\n")
    assert here.json("cluster", "--from", saved, "--config", by_group)["groups"][0]["gpus"] == 5
    typo = here.write("typo.conf", "\n[group a]\nacount = x\n")
    assert f"{typo}, line 3: " in here.ranktop("cluster", "--from", saved, "--config", typo).checked(1).stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--state", "runing"],
        ["--sort", "size"],
        ["--filter", "nobody"],
        ["--fit", "gpu=x"],
        ["--fit", "mem=2Q"],
        ["--why"],
    ],
    ids=" ".join,
)
def test_bad_usage(here, saved, options):
    assert options[-1].split("=")[-1] in here.ranktop("cluster", "--from", saved, *options).checked(2).stderr


@pytest.mark.parametrize(
    ("request_text", "nodes", "fits"),
    [
        ("gpu=1", "n1 n2 n4", True),
        ("gpu=1, type=A100", "n1", True),
        ("gpu=h100:5,mem=200G", "n2", True),
        ("gpu=8,mem=8G", "n4", True),
        ("gpu=8", "", False),
        ("gpu=1,type=a10", "", False),
        ("gpu=2,nodes=3", "n2 n4", False),
        ("gpu=1 feature=ib partition=fast", "n2", True),
        ("gpu=1,time=3h", "", False),
        ("gpu=8,reservation=course", "n6", True),
    ],
)
def test_fit(here, saved, request_text, nodes, fits):
    document = here.json("cluster", "--from", saved, "--fit", request_text)
    assert ([node["name"] for node in document["nodes"]], document["fit"]["fits"]) == (nodes.split(), fits)


def test_a_request_that_does_not_fit_is_told_why_and_when(here, saved):
    text = here.ranktop("cluster", "--from", saved, "--fit", "gpu=8,type=h100,mem=200G").checked().stdout
    for wanted in (
        "does not fit now",
        "1 node with too few free GPUs",
        "2 nodes down, drained",
        "room in 50m 00s",
    ):
        assert wanted in text


def test_two_thousand_nodes_take_one_screen(here):
    nodes, jobs = here.folder / "nodes", here.folder / "jobs"
    nodes.write_text(large_nodes(2000))
    jobs.write_text(large_jobs_text(3000, 2000))
    terminal = here.terminal(here.program, "cluster", "--from", nodes, jobs, rows=50)
    screen = terminal.wait_for("1-9 free GPUs")
    assert "n0000  2■■■2■■■2■ " in screen
    assert "n1900 " in screen
    terminal.press("Tab", "v")
    terminal.wait_for("20 draining, fan: n[0096,")
    terminal.press(*["Down"] * 6, "Enter")
    terminal.wait_for("n0100  ■ ■ ■ ■ ■ ■ · ·")


def click(terminal, text, offset=0):
    lines = terminal.wait_for(text).splitlines()
    row = next(index for index, line in enumerate(lines) if text in line)
    terminal.type(f"\x1b[<0;{lines[row].index(text) + offset + 1};{row + 1}M")


def test_the_keys_of_nodeocc(here, saved):
    terminal = here.terminal(here.program, "cluster", "--from", saved, "--config", here.write("conf", CONFIG))
    assert "◆─◆ · □" in terminal.wait_for("▸ 20_[0-2]")
    for keys, wanted in (
        ("s", " 20_0 · 1 h100"),
        ("Enter", "▾ 20_0"),
        ("b", "▾ 30 "),
        ("p t", re.compile("ACCOUNT +ST +PRIORITY")),
        ("S", re.compile(r"PRIORITY↓\n  40 ")),
        ("d", lambda screen: "  41 " not in screen and "  10 " in screen),
        ("Right", re.compile(r"  40 .*\n\s*\n")),
        ("a h", "  41 "),
        ("g", "252G/256G free"),
        ("g", "62/64 CPUs free"),
        ("i", "mixed · 64 CPUs · 256G · main,fast · ib"),
        ("y D", "reader of saved files"),
    ):
        terminal.press(*keys.split())
        terminal.wait_for(wanted)
    terminal.press("Escape")
    terminal.wait_for("  41 ")
    terminal.press("Escape")
    assert terminal.wait_for_exit() == 0


def test_search_pages_and_the_mouse(here, saved):
    terminal = here.terminal(here.program, "cluster", "--from", saved, columns=170, rows=30)
    click(terminal, "20_1 20_2")
    terminal.wait_for(" 20_0 · 1 h100")
    click(terminal, "n5  d")
    terminal.wait_for("IDLE+DRAIN")
    click(terminal, "Esc back")
    click(terminal, "memory  cpu")
    terminal.wait_for("252G/256G free")
    click(terminal, "GPUS ")
    terminal.wait_for(re.compile(r"GPUS↓.*\n  40 "))
    click(terminal, " me ", 1)
    terminal.wait_for(lambda screen: "sweep" not in screen)

    terminal.type("m/state=pd big\re")
    terminal.wait_for("the user is at the QOS's limit on GPUs (QOSMaxGRESPerUser)")
    terminal.type("rgpu=5\r")
    terminal.wait_for("gpu=5 fits now, with room on 1 node")
    terminal.type("cjjjjj \x1b")
    terminal.wait_for("QOS  ")
    terminal.resize(60, 12)
    terminal.type("?")
    terminal.press("End")
    terminal.wait_for(re.compile(r"q +quit\n"))
