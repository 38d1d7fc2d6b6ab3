"""`ranktop run` and --sudo. The kernel may have no Yama, so `run` is judged by the calls that it makes."""

import re

import pytest

from support import faults, tools
from support.jobs import found, places, rank_command, start_mpi, states
from support.needs import require_program

FAMILY = """
import os, subprocess
forked = os.fork()
if forked == 0:
    os._exit(0)
started = subprocess.Popen(["true"])
print(os.getpid(), forked, started.pid)
"""


def at_home(host):
    return {"HOME": host.folder, "XDG_CACHE_HOME": "", "XDG_RUNTIME_DIR": ""}


def test_run_covers_the_command_its_forks_and_its_subprocesses(here):
    strace = [require_program("strace"), "-f", "-e", "trace=prctl", "-o", "calls"]
    command = [here.program, "run", "--", tools.python(), "-c", FAMILY]
    pids = here.output(*strace, *command, env=at_home(here)).split()
    calls = (here.folder / "calls").read_text()
    assert set(re.findall(r"(?m)^(\d+) +prctl\(PR_SET_PTRACER, PR_SET_PTRACER_ANY", calls)) == set(pids)


def test_run_becomes_the_command_and_changes_nothing_else(here):
    script = 'echo "$$ $1 $LD_PRELOAD"; grep -E "Sig(Ign|Blk)" /proc/self/status; exit 42'
    environment = {**at_home(here), "LD_PRELOAD": "libm.so.6"}
    plain = here.run("sh", "-c", script).stdout.splitlines()
    job = here.start(here.program, "run", "--", "sh", "-c", script, "sh", "--help", env=environment)
    assert (job.wait(), job.stderr) == (42, "")
    first, *signals = job.stdout.splitlines()
    assert first.startswith(f"{job.pid} --help libm.so.6:{here.folder}/.cache/ranktop/readable-")
    assert signals == plain[1:]


def test_run_replaces_a_library_that_was_changed(here):
    environment = at_home(here)
    here.ranktop("run", "true", env=environment).checked()
    (shim,) = (here.folder / ".cache/ranktop").iterdir()
    original = shim.read_bytes()
    shim.write_bytes(b"\0" * len(original))
    assert here.ranktop("run", "true", env=environment).checked().stderr == ""
    assert shim.read_bytes() == original


def test_run_trusts_no_folder_that_others_may_write_to_and_still_runs(here):
    (here.folder / ".cache/ranktop").mkdir(parents=True)
    (here.folder / ".cache/ranktop").chmod(0o777)
    outcome = here.ranktop("run", "--", "sh", "-c", 'echo "[$LD_PRELOAD]"', env=at_home(here)).checked()
    assert outcome.stdout == "[]\n"
    assert "not its children" in outcome.stderr


def test_run_needs_a_command_that_exists(here):
    assert "ranktop run --" in here.ranktop("run").checked(2).stderr
    environment = at_home(here)
    assert "no-such-program" in here.ranktop("run", "no-such-program", env=environment).checked(127).stderr


@pytest.mark.parametrize("launcher", ["mpirun", "torchrun"])
def test_jobs_under_run_are_found_as_before(lab, launcher):
    login = lab.on("login")
    run = [login.program, "run", "--"]
    if launcher == "mpirun":
        command = [
            *tools.mpi("mpich").command(2, "-hosts", "node01,node02"),
            *run,
            *rank_command(login, "PMI_RANK"),
        ]
    else:
        command = [
            *run,
            tools.torchrun(),
            "--standalone",
            "--nproc-per-node=2",
            *rank_command(login, "RANK")[1:],
        ]
    job = login.start(*command)
    ranks = places(job, 2)
    assert found(login.json("once")) == ranks
    assert "ld.so" not in job.stderr


def start_unreadable(host, *launcher):
    """Ranks that only root may read. Their wrappers show which rank each is."""
    hide = "import ctypes, os, placed_rank; ctypes.CDLL(None).prctl(4, 0); "
    hide += "placed_rank.report_and_wait(os.environ.get('PMI_RANK') or os.environ['SLURM_PROCID'])"
    command = ["sh", "-c", '"$@"; true', "sh", tools.python(), "-c", hide]
    return places(host.start(*launcher, *command, env={"PYTHONPATH": host.targets}), 3)


@pytest.mark.parametrize(
    "launcher", [["mpiexec.hydra", "-n", "3", "-hosts", "login,node01,node02"], ["srun", "-N2", "-n3"]]
)
def test_refused_ranks_are_still_shown_and_sudo_reads_them(lab, launcher):
    login = lab.on("login")
    ranks = start_unreadable(login, *launcher)
    start_mpi(lab.on("login", "user2"), "mpich", 1)

    refused = login.json("once", status=1)
    assert {rank["rank"]: (rank["host"], rank["pid"]) for rank in refused["ranks"]} == ranks
    assert states(refused) == ["sleeping"] * 3
    assert all(rank["rss_bytes"] > 0 and "--sudo" in rank["error"] for rank in refused["ranks"])

    faults.set_sudo_rule(lab, "user1 ALL=(ALL) ALL")
    assert "password" in login.ranktop("once", "--sudo").checked(1).stderr
    faults.set_sudo_rule(lab, "user1 ALL=(ALL) NOPASSWD: ALL")
    assert found(login.json("once", "--sudo")) == ranks
