"""Of all the processes that carry a rank's variables, the right one is the rank."""

import pytest

from support import tools
from support.jobs import found, places, rank_command, start_mpi, states
from support.waiting import wait_until

RANK = "OMPI_COMM_WORLD_RANK"


def start_wrapped(host, wrapper, size=2):
    return host.start(*tools.mpi("openmpi4").command(size), *wrapper, *rank_command(host, RANK, "workers"))


@pytest.mark.parametrize(
    "wrapper",
    [
        ["bash", "-c", '"$@" 2>&1 | cat; true', "wrapper"],
        ["timeout", "600", "sh", "-c", 'sleep 600 & "$@"; true', "wrapper"],
        ["perl", "-e", "system @ARGV"],
        ["/usr/bin/python3", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"],
    ],
    ids=["pipeline", "nested", "unknown-program", "python"],
)
def test_wrappers_and_workers_are_not_ranks(lab, wrapper):
    login = lab.on("login")
    ranks = places(start_wrapped(login, wrapper), 2)
    assert found(login.json("once")) == ranks


def test_workers_stand_under_their_rank(lab):
    login = lab.on("login")
    start_mpi(login, "openmpi4", 1, words=["workers"])

    def loaders():
        children = login.json("once")["ranks"][0]["children"]
        stacks = [thread["frames"] for child in children for thread in child["threads"]]
        return sum(frames[-1]["function"] == "load_data" for frames in stacks if frames)

    wait_until(lambda: loaders() == 2, "the forked and the spawned loader")


def test_the_workers_of_a_dead_rank_do_not_take_its_place(lab):
    login = lab.on("login")
    job = login.start("srun", "-N1", "-n3", *rank_command(login, "SLURM_PROCID", "workers"))
    host, pid = places(job, 3)[1]
    lab.on(host).run("kill", "-KILL", pid).checked()
    document = wait_until(lambda: 1 not in found(d := login.json("once")) and d, "rank 1 to go")
    assert states(document) == ["read", "missing", "read"]
    assert (document["ranks"][1]["host"], document["ranks"][1]["pid"]) == (host, None)


def test_a_wrapper_whose_program_has_not_started_is_a_missing_rank(lab):
    login = lab.on("login")
    late = ["sh", "-c", f'[ ${RANK} = 1 ] && echo waiting && sleep 600; "$@"; true', "wrapper"]
    job = start_wrapped(login, late, 3)
    job.ready(2)
    job.wait_for_lines("waiting")
    document = login.json("once")
    assert states(document) == ["read", "missing", "read"]
    assert "wrapper" in document["ranks"][1]["error"]


def test_variables_that_a_wrapper_copies_start_no_second_job(lab):
    login = lab.on("login")
    export = 'export RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS MASTER_ADDR=node01; "$@"; true'
    job = login.start("srun", "-N2", "-n4", "sh", "-c", export, "wrapper", *rank_command(login, "RANK"))
    ranks = places(job, 4)
    document = login.json("once")
    assert (found(document), document["job"]["launcher"]) == (ranks, "srun")


@pytest.mark.parametrize("mpi", ["openmpi4", "mpich"])
def test_rank_variables_left_in_the_users_shell_lose_to_the_launcher(lab, mpi):
    login = lab.on("login")
    variable = RANK if mpi == "openmpi4" else "PMI_RANK"
    command = [*tools.mpi(mpi).command(3), "-host", "login:1,node01:2", *rank_command(login, variable)]
    ranks = places(login.start(*command, env={"RANK": 0, "WORLD_SIZE": 1}), 3)
    assert found(login.json("once")) == ranks


def test_rank_0_may_be_the_parent_of_the_others(lab):
    login = lab.on("login")
    ranks = places(login.start(tools.python(), login.targets / "parent_rank.py", 3, 1, 0), 3)
    document = login.json("once")
    assert found(document) == ranks
    assert document["ranks"][0]["children"] == []


def test_parent_ranks_on_two_hosts(lab):
    ranks = {}
    for index, node in enumerate([lab.on("node01"), lab.on("node02")]):
        ranks |= places(node.start(tools.python(), node.targets / "parent_rank.py", 2, 2, index), 2)
    assert found(lab.on("node02").json("once")) == ranks


def test_a_launcher_of_the_users_own_is_not_rank_0(lab):
    login = lab.on("login")
    script = "import os, subprocess, sys, time\nfor rank in '12':\n"
    script += (
        "    subprocess.Popen(sys.argv[1:], env=dict(os.environ, RANK=rank, WORLD_SIZE='3'))\ntime.sleep(600)"
    )
    login.start(tools.python(), login.write("launch.py", script), *rank_command(login, "RANK")).ready(2)
    assert states(login.json("once")) == ["missing", "read", "read"]


def test_two_runs_with_the_same_variables_stay_apart(lab):
    login = lab.on("login")
    loop = 'for r in 0 1; do RANK=$r WORLD_SIZE=2 "$@" & done; wait'
    runs = [places(login.start("sh", "-c", loop, "sh", *rank_command(login, "RANK")), 2) for _ in range(2)]
    shown = [found(login.json("once", "--job", job["id"])) for job in login.json("jobs")["jobs"]]
    assert sorted(map(str, shown)) == sorted(str(dict(sorted(run.items()))) for run in runs)


def test_a_rank_that_may_not_be_read_is_still_listed(lab):
    login = lab.on("login")
    hide = f"import ctypes, os, runpy, sys\nif os.environ['{RANK}'] == '1': ctypes.CDLL(None).prctl(4, 0)\n"
    hide += "sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
    script = [login.write("hide.py", hide), *rank_command(login, RANK)[1:]]
    ranks = places(login.start(*tools.mpi("openmpi4").command(3), tools.python(), *script), 3)
    document = login.json("once")
    assert states(document) == ["read", "sleeping", "read"]
    assert document["ranks"][1]["pid"] == ranks[1][1]
    assert "dumpable" in document["ranks"][1]["error"]
