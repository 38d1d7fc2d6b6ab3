"""Of all the processes that carry a rank's variables, the right one is the rank."""

from pathlib import Path

import pytest

from support import tools
from support.jobs import found, places, rank_command, start_mpi, states
from support.needs import require, require_program
from support.waiting import wait_until

RANK = "OMPI_COMM_WORLD_RANK"


def start_wrapped(host, wrapper, size=2):
    return host.start(*tools.mpi("openmpi4").command(size), *wrapper, *rank_command(host, RANK, "workers"))


@pytest.mark.parametrize(
    "wrapper",
    [
        ["bash", "-c", '"$@" 2>&1 | cat; true', "wrapper"],
        ["timeout", "600", "sh", "-c", 'sleep 600 & "$@"; true', "wrapper"],
        [
            "bash",
            "-c",
            '"$@" | python3 -c "import sys; [print(x, end=str(), flush=True) for x in sys.stdin]"',
            "sh",
        ],
        ["perl", "-e", "system @ARGV"],
        ["/usr/bin/python3", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"],
    ],
    ids=["pipeline", "nested", "python-filter", "unknown-program", "python"],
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


@pytest.mark.parametrize(
    "settings", ["RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS", "RANK=$SLURM_NODEID WORLD_SIZE=$SLURM_NNODES"]
)
def test_variables_that_a_wrapper_copies_start_no_second_job(lab, settings):
    login = lab.on("login")
    export = f'export {settings} MASTER_ADDR=node01; "$@"; true'
    job = login.start(
        "srun", "-N2", "-n4", "sh", "-c", export, "wrapper", *rank_command(login, "SLURM_PROCID")
    )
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


@pytest.mark.parametrize("in_pods", [False, True])
def test_parent_ranks_on_two_hosts(lab, in_pods):
    ranks = {}
    for index, node in enumerate([lab.on("node01"), lab.on("node02")]):
        pod = {"RANK": index, "WORLD_SIZE": 2} if in_pods else {}
        ranks |= places(node.start(tools.python(), node.targets / "parent_rank.py", 2, 2, index, env=pod), 2)
    assert found(lab.on("node02").json("once")) == ranks


def test_a_launcher_of_the_users_own_is_not_rank_0(lab):
    login = lab.on("login")
    script = "import os, subprocess, sys, time\nfor rank in '12':\n"
    script += (
        "    subprocess.Popen(sys.argv[1:], env=dict(os.environ, RANK=rank, WORLD_SIZE='3'))\ntime.sleep(600)"
    )
    login.start(tools.python(), login.write("launch.py", script), *rank_command(login, "RANK")).ready(2)
    assert states(login.json("once")) == ["missing", "read", "read"]


@pytest.mark.parametrize("from_one_shell", [False, True])
def test_two_runs_with_the_same_variables_stay_apart(lab, from_one_shell):
    login = lab.on("login")
    start = 'for r in 0 1; do MV2_COMM_WORLD_RANK=$r MV2_COMM_WORLD_SIZE=2 "$@" $run & done'
    command = rank_command(login, "MV2_COMM_WORLD_RANK")
    if from_one_shell:
        reports = login.start("sh", "-c", f"for run in a b; do {start}; done; wait", "sh", *command).ready(4)
    else:
        reports = [
            r for _ in "ab" for r in login.start("sh", "-c", f"{start}; wait", "sh", *command).ready(2)
        ]
    pids = sorted(int(report.split()[2]) for report in reports)
    shown = [found(login.json("once", "--job", job["id"])) for job in login.json("jobs")["jobs"]]
    assert sorted([pid for _, pid in run.values()] for run in shown) == [pids[:2], pids[2:]]


def test_the_leftover_of_an_earlier_run_is_not_mixed_into_a_new_one(lab):
    def start(host, rank, word):
        node, variables = lab.on(host), {"RANK": rank, "WORLD_SIZE": 2, "MASTER_ADDR": "node01"}
        return places(node.start(*rank_command(node, "RANK", word), env=variables), 1)

    old = start("node03", 1, "old-run")
    new = start("node01", 0, "new-run") | start("node02", 1, "new-run")
    for name, ranks in (("old-run", old), ("new-run", new)):
        assert found(lab.on("login").json("once", "--hosts", "node03,node01,node02", "--name", name)) == ranks


def test_a_monitor_beside_a_dead_rank_does_not_take_its_place(lab):
    login = lab.on("login")
    monitor = login.write("monitor.py", "import time; time.sleep(600)")
    job = start_wrapped(login, ["sh", "-c", f'python3 {monitor} & [ ${RANK} = 1 ] || "$@"; wait', "sh"])
    job.ready(1)
    wait_until(lambda: len(login.output("pgrep", "-f", "^python3 .*monitor.py").split()) == 2, "the monitors")
    assert states(login.json("once")) == ["read", "missing"]


def test_a_script_named_in_an_option_is_a_child(lab):
    login = lab.on("login")
    script = "import os, subprocess, sys, placed_rank\n"
    script += "subprocess.Popen([sys.executable, sys.argv[2]], stdout=-1).stdout.readline()\n"
    script += f"placed_rank.report_and_wait(os.environ['{RANK}'])"
    child = login.write("evaluate.py", "import time; print(flush=True); time.sleep(600)")
    command = [*tools.mpi("openmpi4").command(2), "python3", login.write("train.py", script), "--then", child]
    ranks = places(login.start(*command, env={"PYTHONPATH": login.targets}), 2)
    assert found(login.json("once")) == ranks


def test_the_dead_ssh_of_a_host_whose_rank_has_exited_is_no_rank(lab):
    login = lab.on("login")
    wrapper = ["sh", "-c", '[ $PMI_RANK = 1 ] || exec "$@"', "sh"]
    mpirun = tools.mpi("mpich").command(3, "-hosts", "node01,node02")
    login.start(*mpirun, *wrapper, *rank_command(login, "PMI_RANK")).ready(2)
    wait_until(lambda: not lab.processes("node02"), "node02's part to end")
    assert states(login.json("once")) == ["read", "missing", "read"]


def test_ranks_that_have_wiped_their_variables_to_set_a_title(lab):
    login = lab.on("login")
    # As setproctitle does: the variables move to the heap, and their first place is cleared.
    script = """import ctypes, os, placed_rank
for name, value in os.environ.items():
    os.putenv(name, value)
start, end = map(int, open("/proc/self/stat").read().split()[49:51])
ctypes.memset(start, 0, end - start)
placed_rank.report_and_wait(os.environ["SLURM_PROCID"])"""
    job = login.start("srun", "-N2", "-n3", tools.python(), "-c", script, env={"PYTHONPATH": login.targets})
    ranks = places(job, 3)
    assert found(login.json("once")) == ranks


def test_an_interactive_step_is_only_the_room_for_a_job(lab):
    login, node = lab.on("login"), lab.on("node01")
    shell = login.terminal("srun", "-w", "node01", "-n2", "--pty", "bash")
    shell.wait_for("@node01")
    assert login.json("jobs")["jobs"] == []
    shell.type(f"{login.program} jobs --format json | python3 -c 'print(input())'")
    shell.press("Enter")
    shell.wait_for('"jobs":[]')
    shell.type(f"python3 {login.targets}/parent_rank.py 2 1 0")
    shell.press("Enter")
    shell.wait_for("ready 0")
    shell.wait_for("ready 1")
    document = node.json("once")
    assert (states(document), document["job"]["launcher"]) == (["read", "read"], "lightning")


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


def test_a_rank_that_keeps_its_memory_map_locked_costs_only_its_own_stack(lab):
    login = lab.on("login", "root")
    require(Path("/dev/loop-control").exists(), "this kernel has no loop devices")
    make = f"truncate -s 8M /tmp/disk; {require_program('mkfs.ext4')} -q /tmp/disk; mkdir /tmp/frozen"
    lab.as_root("login", f"{make}; mount -o loop /tmp/disk /tmp/frozen")
    lab.cleanup.callback(lab.as_root, "login", "umount --lazy /tmp/frozen")
    job = login.start(
        *tools.mpi("openmpi4").command(3), "python3", login.targets / "locked_map.py", "/tmp/frozen"
    )
    lab.cleanup.callback(lab.as_root, "login", "fsfreeze --unfreeze /tmp/frozen || true")
    stuck = places(job, 3)[1][1]
    wait_until(lambda: login.output("cut", "-d", " ", "-f3", f"/proc/{stuck}/stat") == "D", "rank 1 to block")
    document = login.json("once")
    assert states(document) == ["read", "disk", "read"]
    assert document["ranks"][1]["pid"] == stuck
