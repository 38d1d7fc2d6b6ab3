"""`ranktop env` and `ranktop exec`, under real launchers on several hosts."""

import json
import shlex

import pytest

from support import tools
from support.dist import by_rank, launch
from support.lab import NODES

# Neither sorted nor even, so that no guess is right.
UNEVEN = {"node03": 1, "node01": 2}
TORCH_NAMES = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE")
# Launchers cut long lines, and mix the pieces of several ranks.
SHOW = f"""
import json, os
shown = {{name: os.environ[name] for name in {(*TORCH_NAMES, "MASTER_ADDR", "MASTER_PORT")}}}
os.write(1, json.dumps(shown).encode() + b"\\n")
"""


def places(job):
    keys = ("host", "local_rank", "local_size", "node_index")
    return [tuple(rank[key] for key in keys) for rank in job]


def exported(host, *launcher, env=None):
    return by_rank(
        host.output(*launcher, host.program, "exec", "--", tools.python(), "-c", SHOW, env=env), "RANK"
    )


def counts(job):
    return [tuple(int(rank[name]) for name in TORCH_NAMES) for rank in job]


def master(job):
    ((address, port),) = {(rank["MASTER_ADDR"], int(rank["MASTER_PORT"])) for rank in job}
    return address, port


def test_with_no_launcher_it_is_rank_0_of_1(here):
    place = here.json("env")
    assert [place[key] for key in ("launcher", "rank", "local_rank", "world_size", "num_nodes")] == [
        None,
        0,
        0,
        1,
        1,
    ]
    assert place["hosts"] == [place["host"]]
    assert counts(exported(here)) == [(0, 0, 1, 1)]
    assert list(here.folder.iterdir()) == []


@pytest.mark.parametrize("mpi", tools.MPIS)
def test_mpi_ranks_learn_their_hosts_and_leave_nothing_behind(lab, mpi):
    login = lab.on("login")
    before = set(login.folder.iterdir())
    # Twice in one launch, so that the second meeting must not take the first one's answer.
    script = "$0 exec -- true && $0 exec -- true && exec $0 env --format json"
    job = by_rank(login.output(*launch(mpi, UNEVEN), "sh", "-c", script, login.program))
    assert places(job) == [("node03", 0, 1, 0), ("node01", 0, 2, 1), ("node01", 1, 2, 1)]
    for rank in job:
        assert (rank["hosts"], rank["num_nodes"], rank["assumed"]) == (["node03", "node01"], 2, [])
        assert rank["sources"]["rank"] == ("PMI_RANK" if mpi == "mpich" else "OMPI_COMM_WORLD_RANK")
    assert set(login.folder.iterdir()) == before


def test_srun_with_cyclic_ranks(lab):
    login = lab.on("login")
    srun = ["srun", "-N2", "-n3", "-m", "cyclic", "--gres=gpu:2", login.program, "env", "--format"]
    job = by_rank(login.output(*srun, "json"))
    assert places(job) == [("node01", 0, 2, 0), ("node02", 0, 1, 1), ("node01", 1, 2, 0)]
    assert {(r["scheduler"], r["accelerators_per_node"], r["device_type"]) for r in job} == {
        ("slurm", 2, "cpu")
    }
    assert sorted(login.output(*srun, "line").splitlines()) == [
        "[node01][device=cpu][node=0/1][local_rank=0/1][rank=0/2]",
        "[node01][device=cpu][node=0/1][local_rank=1/1][rank=2/2]",
        "[node02][device=cpu][node=1/1][local_rank=0/0][rank=1/2]",
    ]


def test_a_batch_script_and_mpirun_inside_it(lab):
    login = lab.on("login")
    mpirun = shlex.join(map(str, tools.mpi("openmpi4").command(4, login.program, "env", "--format", "json")))
    env = f"{login.program} env --format json --write-hostfile hosts"
    script = f"#!/bin/sh\n{env} >script\n{mpirun} >ranks\ntouch end"
    login.output("sbatch", "-N3", "-n4", login.write("batch.sh", script))
    login.output("sh", "-c", "until [ -e end ]; do sleep 0.05; done")
    (alone,) = by_rank((login.folder / "script").read_text())
    assert (alone["launcher"], alone["world_size"], alone["hosts"]) == ("sbatch", 1, NODES)
    assert (login.folder / "hosts").read_text().split() == NODES
    job = by_rank((login.folder / "ranks").read_text())
    assert places(job) == [("node01", 0, 2, 0), ("node01", 1, 2, 0), ("node02", 0, 1, 1), ("node03", 0, 1, 2)]
    assert job[3]["disagreements"] == ["srun: SLURM_PROCID=1, SLURM_STEP_NUM_TASKS=2"]


@pytest.mark.parametrize(
    "launcher",
    ["openmpi5", "mpich", "srun -n3 -m arbitrary -w node03,node01,node01"],
    ids=lambda name: name[:8],
)
def test_exec_agrees_on_the_host_of_rank_0(lab, launcher):
    login = lab.on("login")
    job = exported(login, *(launcher.split() if " " in launcher else launch(launcher, UNEVEN)))
    assert counts(job) == [(0, 0, 3, 1), (1, 0, 3, 2), (2, 1, 3, 2)]
    assert master(job)[0] == "node03"


def test_exec_overrules_what_the_shell_had_exported_but_not_the_master(lab):
    login = lab.on("login")
    given = {"MASTER_ADDR": "head", "MASTER_PORT": 1234}
    job = exported(login, "srun", "-N2", env={"RANK": 0, "WORLD_SIZE": 2, **given})
    assert (counts(job), master(job)) == ([(0, 0, 2, 1), (1, 0, 2, 1)], ("head", 1234))
    job = exported(login, *launch("mpich", {"login": 2}), env={"RANK": 0, "WORLD_SIZE": 8})
    assert counts(job) == [(0, 0, 2, 2), (1, 1, 2, 2)]


@pytest.mark.parametrize("mpi", ["openmpi4", "openmpi5"])
def test_the_command_can_still_initialise_mpi(lab, mpi):
    login = lab.on("login")
    code = "from mpi4py import MPI; import os; assert MPI.COMM_WORLD.allreduce(int(os.environ['RANK'])) == 3"
    login.output(*launch(mpi, UNEVEN), login.program, "exec", "--", tools.mpi(mpi).python, "-c", code)


@pytest.mark.parametrize("launcher", ["srun", "openmpi5"])
def test_a_script_for_torchrun_trains_unchanged(lab, launcher):
    login = lab.on("login")
    start = ["srun", "-N2"] if launcher == "srun" else launch(launcher, {"node02": 1, "node01": 1})
    script = [tools.torch_python(), login.targets / "ddp_training.py"]
    first, second = by_rank(
        login.run(*start, login.program, "exec", "--", *script, timeout=180).checked().stdout
    )
    assert first["weights"] == second["weights"] == pytest.approx([2, -3], abs=0.1)


def test_hosts_that_share_no_folder_are_told_the_remedy(lab):
    login = lab.on("login")
    command = [*launch("mpich", UNEVEN), login.program, "exec", "--timeout", "1", "--", "true"]
    outcome = login.run(*command, env={"RANKTOP_SHARED_DIR": "/tmp"})
    assert outcome.status != 0
    assert "rank 0 heard nothing from ranks 1-2" in outcome.stderr
    assert "MASTER_ADDR to rank 0's host" in outcome.stderr
    login.output(*command, env={"RANKTOP_SHARED_DIR": "/tmp", "MASTER_ADDR": "node03"})


def test_exec_becomes_the_command(here):
    assert here.ranktop("exec", "--", "sh", "-c", "exit 42").status == 42
    assert "cannot run absent" in here.ranktop("exec", "absent").checked(127).stderr
    cache = {"HOME": here.folder, "XDG_CACHE_HOME": ""}
    show = ["--", "sh", "-c", "echo $RANK $LD_PRELOAD"]
    assert here.ranktop("exec", *show, env=cache).stdout.split() == ["0"]
    assert here.ranktop("exec", "--readable", *show, env=cache).stdout.startswith(
        f"0 {here.folder}/.cache/ranktop/readable-"
    )


def test_shell_exports_hold_any_text(here):
    hostile = "a b'; touch $(echo made)"
    script = 'exports=$($0 env --format shell); unset MASTER_ADDR; eval "$exports"; echo "$MASTER_ADDR"'
    assert here.output("sh", "-c", script, here.program, env={"MASTER_ADDR": hostile}) == hostile
    assert list(here.folder.iterdir()) == []


def test_a_hostfile_is_written_through_links(here):
    (here.folder / "nodes").write_bytes(b"\xef\xbb\xbf# all\r\nb slots=2\r\nme@b\r\na:4\r\n")
    (here.folder / "link").symlink_to("hosts")
    place = here.json("env", "--write-hostfile", "link", env={"PBS_JOBID": "7.pbs", "PBS_NODEFILE": "nodes"})
    assert (place["scheduler"], place["num_nodes"], (here.folder / "hosts").read_text()) == (
        "pbs",
        2,
        "b\na\n",
    )
    assert (
        "cannot write absent/hosts"
        in here.ranktop("env", "--write-hostfile", "absent/hosts").checked(1).stderr
    )
    assert json.loads(here.ranktop("env", "--hostfile", "nodes", "--format", "json").stdout)["hosts"] == [
        "b",
        "a",
    ]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"RANK": "first", "WORLD_SIZE": 2}, "RANK is 'first', not a whole number"),
        ({"PMI_RANK": 4, "PMI_SIZE": 4}, "PMI_RANK is 4, which is beyond PMI_SIZE=4"),
        ({"SLURM_JOB_NODELIST": "n[1-"}, "SLURM_JOB_NODELIST: bad host list 'n[1-'"),
        ({"MASTER_PORT": "70000"}, "MASTER_PORT is '70000'"),
    ],
)
def test_bad_variables_are_named_and_nothing_is_run(here, variables, message):
    for arguments in (["env", "--format", "shell"], ["exec", "--", "echo", "ran"]):
        outcome = here.ranktop(*arguments, env=variables).checked(1)
        assert (message in outcome.stderr, outcome.stdout) == (True, "")
