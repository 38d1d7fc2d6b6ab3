"""Ranks that come and go while they are read, mounts that hang, and output that leads nowhere."""

import re
import shlex

import pytest

from support import faults, jobs, tools
from support.jobs import found, places, states
from support.lab import HOSTS
from support.reading import functions
from support.viewers import Viewer, interrupt
from support.waiting import wait_until


def wait_for_no_trace(lab):
    def left():
        return [entry for host in HOSTS for entry in lab.processes(host) if entry.name.startswith("ranktop")]

    wait_until(lambda: not left(), lambda: f"the end of {left()}")
    wait_until(lambda: "ranktop" not in lab.as_root("login", "squeue --steps"), "the end of ranktop's steps")


@pytest.mark.parametrize("route", jobs.ROUTES)
def test_ranks_that_exit_exec_and_restart_while_they_are_read(lab, route):
    login = lab.on("login")
    job = login.start(*jobs.launcher(route, 2), *jobs.churning_command(login, jobs.ROUTES[route], 0.05))
    job.ready(3)
    watch = login.start(login.program, "watch", "--after", "2")
    profile = login.start(login.program, "profile", "--duration", "0", "--native", "--format", "json")
    viewer = Viewer(login, "--native", "--locals")
    viewer.process.wait_for_lines("schema", 40)
    viewer.sees("a new process of rank 1", lambda document: states(document) == ["read", "read"])

    snapshots = viewer.snapshots()
    assert len({snapshot["ranks"][1]["pid"] for snapshot in snapshots} - {None}) > 1
    for steady, restless in (snapshot["ranks"] for snapshot in snapshots):
        assert (steady["pid"], bool(steady["threads"])) == (snapshots[0]["ranks"][0]["pid"], True)
        assert restless["threads"] or restless["error"]
        assert restless["state"] != "unreachable"
    assert login.json("why", "--window", "1")["confidence"] != "certain"
    assert (watch.running, watch.stdout) == (True, "")
    assert interrupt(profile) == 0


def make_mount(lab, host, *files):
    """The folder is the same on all hosts, and on this one it can be made to hang."""
    login = lab.on("login")
    source, path = login.folder / "source", login.folder / "shared"
    for folder in (source, path):
        login.output("mkdir", folder)
        login.output("cp", *files, folder)
    return faults.SharedMount(lab, host, source, path), path


def test_source_and_host_files_on_a_mount_that_hangs_cost_only_the_source_lines(lab):
    login, node = lab.on("login"), lab.on("node01")
    hosts = login.write("hosts", "node01\nnode02\n")
    mount, path = make_mount(lab, "node01", login.targets / "placed_rank.py", hosts)
    mpirun = tools.mpi("mpich").command(2, "-f", "hosts", tools.python(), path / "placed_rank.py", "PMI_RANK")
    ranks = places(node.start("env", "-C", path, *mpirun), 2)
    repair = mount.hang()

    assert found(node.json("once")) == ranks
    assert node.json("why", "--window", "1", status=3)["where"]["function"] == "report_and_wait"
    viewer = node.start(node.program, "once", "--ranks", "0", "--repeat", "1000", "--refresh", "0.1")
    viewer.wait_for_lines("report_and_wait", 3)
    assert "time.sleep" not in viewer.stdout
    repair()
    viewer.wait_for_lines(r"time\.sleep\(3600\)")


def test_programs_on_a_mount_that_hangs_cost_only_their_native_frames(lab):
    login = lab.on("login")
    mount, path = make_mount(lab, "node01", "/bin/sleep", tools.python(), login.targets / "placed_rank.py")
    by_relative_name = 'exec(compile(open("placed_rank.py").read(), "placed_rank.py", "exec"))'
    script = f"""case $PMI_RANK in
        0) exec {tools.python()} {login.targets}/placed_rank.py PMI_RANK;;
        1) PYTHONHOME=/usr exec {path}/python3 {login.targets}/placed_rank.py PMI_RANK;;
        2) cd {path}; exec {tools.python()} -c '{by_relative_name}' PMI_RANK;;
        3) exec {path}/sleep 3600;;
    esac"""
    login.start(*jobs.launcher("ssh", 1, 4), "sh", "-c", script).ready(3)
    wait_until(lambda: any(entry.name == "sleep" for entry in lab.processes("node01")), "the program")
    repair = mount.hang()

    viewer = Viewer(login, "--native")
    *in_python, in_c = viewer.snapshots()[0]["ranks"]
    threads = [rank["threads"][0] for rank in in_python]
    assert all("report_and_wait" in functions(thread) for thread in threads)
    assert ["mount that hangs" in (thread["gap"] or "") for thread in threads] == [False, True, True]
    assert (in_c["host"], in_c["threads"], "file systems" in in_c["error"]) == ("node01", [], True)
    verdict = login.json("why", "--window", "1", "--ranks", "1", status=3)
    assert (verdict["where"]["function"], verdict["confidence"]) == ("report_and_wait", "likely")
    # An agent with threads that are stuck on the mount still goes with its viewer.
    wait_until(lambda: len(faults.agents(lab, "node01")) == 1, "the end of the agent of `why`")
    repair()
    viewer.sees(
        "whole stacks", lambda seen: all(r["threads"] and not r["threads"][0]["gap"] for r in seen["ranks"])
    )


def test_when_the_terminal_goes_away_results_are_written_and_nothing_remains(lab):
    login = lab.on("login")
    ranks = places(login.start(*jobs.launcher("srun", 2), *jobs.rank_command(login, "SLURM_PROCID")), 2)
    commands = [
        "profile --duration 0 --output job.folded",
        "monitor --duration 0 --interval 0.1 --plot job.svg --output job.csv",
        "record --out job.jsonl.zst",
        "watch --metrics job.prom",
        "",
    ]
    terminals = [login.terminal(login.program, *command.split()) for command in commands]
    signs = [r"profiling.* [1-9][\d,]* samples", "CPU", "recording", "", "report_and_wait"]
    for terminal, sign in zip(terminals, signs, strict=True):
        terminal.wait_for(re.compile(sign))
    wait_until(lambda: len(faults.agents(lab, "node02")) == len(commands), "each command's agent")
    wait_until(lambda: (login.folder / "job.csv").read_text().count("\n") > 2, "rows")
    for terminal in terminals:
        terminal.tmux("kill-server")
    wait_for_no_trace(lab)
    assert "report_and_wait" in (login.folder / "job.folded").read_text()
    assert "</svg>" in (login.folder / "job.svg").read_text()
    assert found(login.json("once", "--from", "job.jsonl.zst")) == ranks
    assert 'ranktop_job_running{job_id=""} 0' in (login.folder / "job.prom").read_text()


def test_a_closed_pipe_ends_a_command_quietly_but_not_before_it_has_done_its_work(lab):
    login = lab.on("login")
    ranks = places(login.start(*jobs.launcher("srun", 2), *jobs.rank_command(login, "SLURM_PROCID")), 2)
    closed_pipe = (
        "import os, sys; reader, writer = os.pipe(); os.dup2(writer, 1); os.execv(sys.argv[1], sys.argv[1:])"
    )
    commands = {
        "once --repeat 100000": 141,
        "why --window 0.5": 141,
        "monitor --duration 0 --output -": 141,
        "profile --duration 0.5 --output job.folded": 141,
        "record --duration 0.5 --out job.jsonl.zst": 141,
        "watch --after 1 --on-hang 'echo hung; touch acted'": 3,
    }
    started = [
        login.start(tools.python(), "-c", closed_pipe, login.program, *shlex.split(c)) for c in commands
    ]
    assert [process.wait() for process in started] == list(commands.values())
    assert not any("pipe" in process.stderr for process in started)
    wait_for_no_trace(lab)
    assert "report_and_wait" in (login.folder / "job.folded").read_text()
    assert found(login.json("once", "--from", "job.jsonl.zst")) == ranks
    assert (login.folder / "acted").exists()
