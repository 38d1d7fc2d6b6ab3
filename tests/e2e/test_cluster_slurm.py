"""`ranktop cluster` against the lab's Slurm."""

import re

import pytest

from support.clusters import by, gpus_of, hold, look
from support.fake_nvml import FakeNvml
from support.jobs import batch_places, submit
from support.lab import running_lab
from support.waiting import wait_until

ODD_NAME = "a|b\x1f;\nJobId=1 JobName=x UserId=root(0) Nodes=node01 GRES=gpu:4(IDX:0-3)\x1b[2J\udcff"

MIG_AND_SHARDS = """
sed -i 's/^GresTypes=.*/&,shard/; s/^NodeName=node03.*/&,shard:32/; s/a100:4/a100:2,gpu:1g.10gb:3/' slurm.conf
sed -i 's/nvidia.0-3.$/nvidia[0-1]/' gres.conf
echo 'NodeName=node[01-02] Name=gpu Type=1g.10gb File=/run/gpu/nvidia[2-4]' >>gres.conf
echo 'NodeName=node03 Name=shard Count=32' >>gres.conf
"""


def test_arrays_parts_suspension_drains_and_reservations_of_two_users(lab):
    one, two = lab.on("login"), lab.on("login", "user2")
    wide = hold(one, "-N2", "--gres=gpu:a100:2", "--mem=10G", "-t", "60")
    array = hold(one, "--array=0-9%1", "--gres=gpu:h100:1", "-t", "60")
    parts = hold(two, "-t", "60", "-wnode03", "--gres=gpu:2", ":", "-t", "60", "-wnode01", "--gres=gpu:1")
    odd = hold(two, "-J", ODD_NAME, "-n2", "--gpus-per-task=h100:1", "-t", "60")
    later = hold(two, "--begin=now+2hours", "--gpus=3", "-t", "60", state="PENDING")
    lab.cleanup.callback(
        lab.as_root, "login", "scontrol update node=node02 state=resume; scontrol delete res=works"
    )
    lab.as_root(
        "login",
        f"""scontrol suspend {wide}; scontrol update node=node02 state=drain reason='bad fan'
        scontrol create res reservation=works start=now+2days duration=60 user=root flags=maint nodes=ALL""",
    )

    meddling = {
        "SQUEUE_USERS": "user1",
        "SQUEUE_STATES": "PD",
        "SQUEUE_FORMAT": "%i",
        "SLURM_TIME_FORMAT": "%H",
    }
    document = look(one, env=meddling)
    jobs, nodes = by("id", document["jobs"]), by("name", document["nodes"])
    assert {name: (job["user"], job["state"], job["gpus"], job["nodes"]) for name, job in jobs.items()} == {
        wide: ("user1", "SUSPENDED", 4, ["node01", "node02"]),
        f"{array}_0": ("user1", "RUNNING", 1, ["node03"]),
        f"{array}_[1-9%1]": ("user1", "PENDING", 1, []),
        f"{parts}+0": ("user2", "RUNNING", 2, ["node03"]),
        f"{parts}+1": ("user2", "RUNNING", 1, ["node01"]),
        odd: ("user2", "RUNNING", 2, ["node03"]),
        later: ("user2", "PENDING", 3, []),
    }
    assert jobs[odd]["name"] == ODD_NAME.replace("\udcff", "\ufffd")
    assert jobs[wide]["memory_bytes"] == 20 << 30
    assert jobs[later]["reason"] == "BeginTime"
    assert jobs[later]["expected_start"] - jobs[later]["submit_time"] in range(7100, 7201)
    assert [gpus_of(node) for node in nodes.values()] == [
        [("a100", 4, 3)],
        [("a100", 4, 2)],
        [("h100", 8, 5)],
    ]
    assert nodes["node01"]["gpu_jobs"] == [wide, wide, f"{parts}+1", None]
    assert nodes["node03"]["gpu_jobs"] == [f"{array}_0", *[f"{parts}+0"] * 2, odd, odd, None, None, None]
    assert (nodes["node02"]["condition"], nodes["node02"]["reason"]) == ("draining", "bad fan")
    assert re.search("maintenance in (1d 23h|2d 0h)", one.ranktop("cluster").checked().stdout)

    # What Slurm's own commands save must come to the same.
    one.output(
        "sh",
        "-ec",
        """scontrol -d show node >nodes; scontrol -d show job >jobs; scontrol -do show job >lines
        sinfo --json >nodes.json; squeue --json >jobs.json""",
    )
    for files in (["nodes", "jobs"], ["nodes", "lines"], ["nodes.json", "jobs.json"]):
        saved = one.json("cluster", "--from", *files, "--state", "r,s,pd")
        assert saved["nodes"] == document["nodes"], files
        keys = ("id", "name", "user", "state", "gpus", "cpus", "memory_bytes", "nodes", "submit_time")
        assert [[job[key] for key in keys] for job in saved["jobs"]] == [
            [job[key] for key in keys] for job in jobs.values()
        ]


def test_what_fits_does_start_and_a_reserved_or_stranded_gpu_does_not_fit(lab):
    login = lab.on("login")
    hold(login, "-wnode01", "--mem=256G")
    lab.cleanup.callback(lab.as_root, "login", "scontrol delete res=course")
    lab.as_root(
        "login", "scontrol create res reservation=course start=now duration=60 user=user2 nodes=node02"
    )
    nodes = look(login)["nodes"]
    assert [(node["stranded_by"], node["condition"]) for node in nodes] == [
        ("memory", "up"),
        (None, "reserved"),
        (None, "up"),
    ]
    assert not login.json("cluster", "--fit", "gpu=1,type=a100")["fit"]["fits"]
    hold(login, "--gres=gpu:a100:1", state="PENDING")
    assert [node["name"] for node in login.json("cluster", "--fit", "gpu=8,mem=200G")["nodes"]] == ["node03"]
    hold(login, "--gres=gpu:8", "--mem=200G")


@pytest.fixture
def site():
    """A lab with accounting, MIG, shards and private jobs."""
    configure = MIG_AND_SHARDS + "echo PrivateData=jobs >>slurm.conf"
    with running_lab(accounting=True, configure=configure) as lab, lab.borrowed():
        yield lab


def test_limits_mig_shards_and_private_jobs(site):
    one, two = site.on("login"), site.on("login", "user2")
    site.as_root(
        "login",
        """sacctmgr -i modify qos normal set MaxTRESPU=gres/gpu=3 GrpTRES=cpu=100
        sacctmgr -i add qos vip MaxJobsPU=1; sacctmgr -i modify user user2 set qos+=vip""",
    )
    slices = hold(one, "-wnode01", "--gres=gpu:1g.10gb:2")
    pieces = hold(one, "--gres=shard:3")
    hold(two, "-wnode01", "--gres=gpu:a100:1")
    held_back = hold(one, "--gres=gpu:a100:2", state="PENDING")

    document = wait_until(
        lambda: (seen := look(one))["jobs"][-1]["reason"] and seen, "the scheduler's reason"
    )
    assert [job["id"] for job in document["jobs"]] == [slices, pieces, held_back]
    assert document["jobs"][-1]["reason_text"] == "the user is at the QOS's limit on GPUs"
    node01, _, node03 = document["nodes"]
    assert gpus_of(node01) == [("a100", 2, 1), ("1g.10gb", 3, 2)]
    assert node01["gpu_jobs"] == [None, None, slices, slices, None]
    assert [node03["gpus"][0][key] for key in ("total", "used", "shared", "free")] == [8, 0, 1, 7]
    assert node03["shards"] == {"total": 32, "used": 3}

    text = one.ranktop("cluster").checked().stdout
    assert "1 by hidden jobs" in text
    assert "QOS normal: you 2/3 GPUs" in text
    assert "vip" not in text
    assert "QOS vip: you 0/1 running jobs" in two.ranktop("cluster").checked().stdout


def start_ranks(login):
    job = submit(login, f"srun python3 {login.targets}/placed_rank.py SLURM_PROCID", "-N2", "--gres=gpu:1")
    batch_places(login, job, 2)
    return job


def allocate(login):
    """A job in which nothing runs."""
    return re.search(r"allocation (\d+)", login.run("salloc", "--no-shell").checked().stderr)[1]


def test_enter_opens_the_ranks_of_ones_own_job_and_comes_back(lab):
    login = lab.on("login")
    job, plain = start_ranks(login), allocate(login)
    other = hold(lab.on("login", "user2"))
    terminal = login.terminal(login.program, "cluster")
    terminal.wait_for(f" {job} · Enter shows its ranks")
    terminal.press("Enter")
    terminal.wait_for(lambda screen: "report_and_wait" in screen and "hung" in screen.lower())
    terminal.press("q")
    terminal.wait_for("GPUs free")
    terminal.press("Down", "Enter")
    terminal.wait_for(f"found no ranks in Slurm job {plain}")
    terminal.press("Down", "Enter")
    terminal.wait_for(re.compile(rf"id +{other}\n"))
    terminal.press("q")
    assert terminal.wait_for_exit() == 0


def test_why_gives_each_own_job_a_verdict(lab):
    login = lab.on("login")
    job = start_ranks(login)
    plain = [allocate(login) for _ in range(4)]
    held = hold(login, "--hold", state="PENDING")
    hold(lab.on("login", "user2"))

    jobs = by("id", login.json("cluster", "--mine", "--why", "--window", "1")["jobs"])
    assert list(jobs) == [job, *plain, held]
    assert jobs[job]["verdict"] == "hung"
    assert jobs[job]["summary"]
    assert [(jobs[name]["verdict"], jobs[name]["error"]) for name in plain] == [
        (None, f"found no ranks in Slurm job {name}") for name in plain
    ]
    text = login.ranktop("cluster", "--why", "--state", "pd").checked().stdout
    assert re.search(rf"{held} +wrap +pending .* held by its owner", text)


def test_why_counts_the_gpus_that_a_job_holds_and_leaves_idle(lab):
    login = lab.on("login")
    job = submit(login, f"srun python3 {login.targets}/placed_rank.py SLURM_PROCID", "--gres=gpu:2")
    ((_, pid),) = batch_places(login, job, 1).values()
    nvml = FakeNvml(
        login,
        *("device uuid=GPU-a minor=0 use=0", f"process pid={pid} memory=1000 lists=compute"),
        *("device uuid=GPU-b minor=1 use=90", f"process pid={pid} memory=1000 lists=compute"),
    )
    (shown,) = login.json("cluster", "--why", "--window", "1", env=nvml.env)["jobs"]
    assert (shown["gpus"], shown["idle_gpus"]) == (2, 1)
