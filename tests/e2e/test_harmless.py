"""Reading a job changes nothing in it, and shows only stacks that existed."""

import os
import signal
from pathlib import Path

import pytest

from support import tools
from support.needs import require_program
from support.reading import (
    CASES,
    assert_calls,
    functions,
    python_functions,
    read,
    start_case,
    state_of,
    wait_for_state,
)
from support.waiting import wait_until

CHAINS = [["<module>", "main", *(f"{chain}{level}" for level in range(10))] for chain in "ab"]

with_and_without_native = pytest.mark.parametrize("options", [[], ["--native"]], ids=["python", "native"])


@pytest.mark.parametrize("version", tools.PYTHONS)
@pytest.mark.parametrize("mode", ["hold", "through_c"])
def test_alternating_chains_are_never_mixed(here, version, mode):
    target = here.start(tools.python(version), tools.TARGETS / "two_chains.py", mode)
    target.ready()
    for _ in range(6):
        names = functions(read(here, target.pid)["threads"][0])
        assert len(names) >= 2
        assert names in [chain[: len(names)] for chain in CHAINS]


@pytest.mark.parametrize("version", ["3.6", "3.10", "3.11", "3.12", "3.14t", "3.15"])
def test_python_and_native_frames_are_of_one_moment(here, version):
    target = here.start(tools.python(version), tools.TARGETS / "two_chains.py", "through_c")
    target.ready()
    for _ in range(6):
        (thread,) = read(here, target.pid, "--native")["threads"]
        assert_calls(thread, "__libc_start_main", "<module>", "main")
        names = python_functions(thread)
        assert names in [chain[: len(names)] for chain in CHAINS]


@pytest.mark.parametrize("case", ["poll", "poll_often"])
@with_and_without_native
def test_epoll_wait_is_never_interrupted(here, case, options):
    target = start_case(here, case)
    for _ in range(15):
        assert "poll" in functions(read(here, target.pid, *options)["threads"][0])
    assert "interrupted" not in target.stdout


def test_a_stopped_process_is_read_and_stays_stopped(here):
    target = start_case(here, "count_signals")
    os.kill(target.pid, signal.SIGSTOP)
    wait_for_state(target.pid, "T")
    rank = read(here, target.pid)
    assert (rank["state"], functions(rank["threads"][0])[:2]) == ("stopped", ["<module>", "count_signals"])
    assert state_of(target.pid) == "T"


@pytest.mark.parametrize("case", ["rest", "spin_in_c", "count_signals"])
def test_a_traced_process_is_read(here, case):
    tracer = here.start(require_program("strace"), "-o", os.devnull, tools.python(), CASES, case)
    tracer.ready()
    (pid,) = (entry.pid for entry in tracer.tree() if entry.pid != tracer.pid)
    wait_until(lambda: functions(read(here, pid)["threads"][0])[:2] == ["<module>", case], "a stack")


def test_a_thread_that_spins_in_c_is_read_without_a_stop(here):
    target = start_case(here, "spin_in_c")

    def stack():
        return functions(read(here, target.pid, "--no-stop")["threads"][0])

    wait_until(lambda: stack() == ["<module>", "spin_in_c"], "the stack of the spinning thread")
    assert state_of(target.pid) == "R"


@with_and_without_native
def test_no_signal_is_lost(here, options):
    target = start_case(here, "count_signals")
    loop = 'while "$0" once "$@" >/dev/null; do echo read; done'
    reader = here.start("sh", "-c", loop, here.program, "--pid", target.pid, *options)
    sent = 0
    while sent < 50 or reader.stdout.count("read") < 20:
        assert reader.running, reader
        os.kill(target.pid, signal.SIGUSR1)
        sent += 1
        target.wait_for_lines("signal", sent)
    assert target.stdout.count("signal") == sent


@pytest.mark.parametrize("way", ["pipe", "socket", "device", "fork"])
def test_no_transfer_is_cut_short_and_no_other_thread_is_interrupted(here, way):
    here.run(require_program("cc"), "-pthread", "-o", "mover", tools.TARGETS / "bulk_mover.c").checked()
    target = here.start(here.folder / "mover", way)
    target.ready()
    looks = here.ranktop("once", "--pid", target.pid, "--repeat", 15, "--refresh", 0.02, "--format", "json")
    assert len(looks.stdout.splitlines()) == 15
    assert "harmed" not in target.stdout


def test_the_job_runs_on_when_the_agent_is_killed_at_any_moment(here):
    target = start_case(here, "spin_in_c")
    for lines in range(1, 9):
        viewer = here.start(
            here.program, "once", "--pid", target.pid, "--native", "--repeat", 9999, "--refresh", 0
        )
        viewer.wait_for_lines("spin_in_c +/", lines)
        viewer.kill()
        wait_for_state(target.pid, "R")
        assert "TracerPid:\t0\n" in Path(f"/proc/{target.pid}/status").read_text()


def test_a_stopped_process_whose_registers_are_needed_is_unwound_and_stays_stopped(here):
    source = """#include <stdio.h>
    void solve(int n) { volatile char a[n]; puts("ready"); fflush(0); for (;;) a[0]++; }
    int main(int n, char** v) { solve(n + 99); }
    """
    here.write("sized.c", source)
    here.run(require_program("cc"), "-o", "sized", "sized.c").checked()
    target = here.start(here.folder / "sized")
    target.ready()
    os.kill(target.pid, signal.SIGSTOP)
    wait_for_state(target.pid, "T")
    assert_calls(read(here, target.pid)["threads"][0], "main", "solve")
    wait_for_state(target.pid, "T")
