"""The manual's examples, run for real. Each test sets the scenes that the examples' marks name."""

import re
import shutil
import subprocess
import time

from support import clusters, dist, faults, manual
from support.examples import reading
from support.lab import running_lab
from support.needs import require_program
from support.waiting import wait_until

SCENES = {"slow", "hung", "ended", "idle", "allocation", "odd-node", "cluster", "locked"}


def test_every_example_is_run_or_says_why_not():
    blocks = [block for block in manual.blocks() if block.language != "text"]
    unmarked = [
        block for block in blocks if block.scene not in SCENES and not block.mark.startswith("not run: ")
    ]
    assert list(map(str, unmarked)) == []
    for block, after in zip(blocks, [*blocks[1:], None], strict=True):
        if block.scene and block.language not in ("sh", "console"):
            assert "file" in block.settings, f"{block} needs a file's name"
            assert after, f"nothing uses {block}"
            assert (after.page, after.scene) == (block.page, block.scene), f"nothing uses {block}"


def test_output_is_compared_by_its_shape():
    shown = ["rank 2 took 1.5 s in ...", "...", "done  12 MB"]
    assert manual.has_shape("rank 2 took 900 ms in load\none\ntwo\ndone 1.1 GB", shown)
    assert not manual.has_shape("rank 3 took 900 ms in load\ndone 1.1 GB", shown)
    assert not manual.has_shape("rank 2 spent 900 ms in load\ndone 1.1 GB", shown)
    assert not manual.has_shape("rank 2 took 900 ms in load\ndone 1.1 GB\nerror", shown)


def start_training(reader):
    """Slurm job 4711, in which rank 2 is slow."""
    login = reader.host
    login.output("mkdir", "data")
    for rank in range(4):
        login.write(f"data/shard-{rank}", "0.2" if rank == 2 else "0.02")
    shutil.copy(login.targets / "manual/train.py", login.folder)
    launch = ["srun", "-N2", "--ntasks-per-node=2", "ranktop", "exec", "--"]
    login.start(*launch, "python", "train.py", "data", env=reader.env).ready(4)


def test_on_a_job_that_is_slow_then_hangs_then_has_ended():
    configure = "echo FirstJobId=4711 >>slurm.conf"
    with running_lab(configure=configure) as lab, lab.cleanup, reading(lab.on("login")) as reader:
        login = reader.host
        start_training(reader)
        recorder = login.start(login.program, "record", "--out", "night.jsonl.zst")
        reader.follow("slow")

        login.output("sh", "-c", "mkfifo pipe && mv pipe data/shard-2")
        wait_until(lambda: "blocked opening" in login.ranktop("once").stdout, "rank 2 to hang")
        reader.follow("hung")

        reader.stand_ins["03:12"] = time.strftime("%H:%M:%S", time.localtime(time.time() - 1))
        login.output("scancel", "--signal=KILL", "4711")
        assert recorder.wait() == 0
        reader.files = [login.folder / "night.jsonl.zst"]
        reader.follow("ended")


def test_with_no_job(lab):
    with reading(lab.on("login")) as reader:
        reader.follow("idle")


def test_in_an_allocation(lab):
    login = lab.on("login")
    install = [require_program("cmake"), "--install", dist.BUILD, "--prefix", login.folder / ".local"]
    subprocess.run(install, check=True)
    with reading(login) as reader:
        reader.files = [shutil.copy(login.targets / "manual/short.py", login.folder / "train.py")]
        reader.prefix = ["salloc", "--quiet", "--nodes=2", "--ntasks=2", "--nodelist=node[01-02]"]
        reader.follow("allocation")


def test_on_a_node_that_differs(lab):
    login, tc = lab.on("login"), require_program("tc")
    lab.as_root("node02", f"{tc} qdisc add dev eth0 root tbf rate 50mbit burst 16k latency 2s")
    lab.cleanup.callback(lab.as_root, "node02", f"{tc} qdisc del dev eth0 root")
    with reading(login) as reader:
        setting = 'if [ "$HOSTNAME" = node02 ]; then export NCCL_PROTO=LL; fi'
        login.run("tee", "--append", ".bashrc", stdin=setting).checked()
        reader.follow("odd-node")


def test_on_a_busy_cluster(lab):
    mine, other = lab.on("login"), lab.on("login", "user2")
    clusters.hold(mine, "-J", "train", "-w", "node[01-02]", "--gres=gpu:2", "--mem=64G", "-t", "8:00:00")
    clusters.hold(other, "-J", "prepare", "-w", "node02", "--gres=gpu:1", "--mem=190G", "-t", "2:00:00")
    clusters.hold(other, "-J", "finetune", "-w", "node03", "--gres=gpu:5", "--mem=100G", "-t", "4:00:00")
    clusters.hold(mine, "-J", "sweep", "--gres=gpu:h100:8", "-t", "1:00:00", state="PENDING")
    # Its start comes from the backfill scheduler and its reason from the main one, in either order.
    planned = ["squeue", "--noheader", "--name=sweep", "--format=%r %S"]
    wait_until(lambda: re.match(r"Resources \d", mine.output(*planned)), "Slurm to plan the waiting job")
    with reading(mine) as reader:
        reader.stand_ins["/shared"] = mine.output("mktemp", "-d")
        reader.follow("cluster")


def test_on_a_job_that_may_not_be_read(lab):
    login = lab.on("login")
    hide = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); print('ready', flush=True); time.sleep(900)"
    login.write("train.py", hide)
    faults.set_sudo_rule(lab, "user1 ALL=(ALL) NOPASSWD: ALL")
    with reading(login) as reader:
        login.start("srun", "-N2", "-n4", "sh", "-c", "python train.py; true", env=reader.env).ready(4)
        reader.follow("locked")
