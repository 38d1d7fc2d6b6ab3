"""What `ranktop profile` samples: its modes, exactness, children, native frames, and whole jobs."""

import os
import re
import signal
from pathlib import Path

import pytest

from support import faults, tools
from support.needs import require_program
from support.profiles import impossible_chains, read_folded, read_perfetto, share
from support.reading import wait_for_state
from support.waiting import wait_until


def start_case(host, case, *words, version=None):
    target = host.start(tools.python(version), host.targets / "profile_cases.py", case, *words)
    target.ready()
    return target


def profile(host, *options, seconds=1):
    """The summary and the folded stacks."""
    summary = host.json("profile", "--duration", seconds, "--output", "out.folded", *options)
    counts = read_folded(host.folder / "out.folded")
    assert counts.total() == summary["samples"]
    return summary, counts


def profile_until(host, enough, *options, seconds=0.3):
    """The sum of as many profiles as it takes, since a busy machine gives few samples."""
    counts = profile(host, *options, seconds=seconds)[1]

    def add():
        counts.update(profile(host, *options, seconds=seconds)[1])
        return enough(counts)

    wait_until(lambda: enough(counts) or add(), lambda: f"more samples than {counts}")
    return counts


def leaves(counts):
    return {stack[-1] for stack in counts}


def build_cruncher(host, name, *options):
    host.output(require_program("cc"), "-O1", "-g", *options, "-o", name, host.targets / "cruncher.c")
    return host.folder / name


def agent_threads(viewer):
    agents = [entry.pid for entry in viewer.tree() if entry.name == "ranktop-agent"]
    return sum(len(os.listdir(f"/proc/{pid}/task")) for pid in agents)


def samples_shown(screen):
    shown = re.search(r"([\d,]+) samples", screen)
    return int(shown[1].replace(",", "")) if shown else 0


def start_endless(host, *options):
    """A profile that has sampled for some time and goes on."""
    viewer = host.terminal(host.program, "profile", "--duration", 0, "--output", "out.folded", *options)
    viewer.wait_for(samples_shown)
    return viewer


def test_wall_time_is_shared_as_the_program_spends_it_and_every_moment_is_accounted_for(here):
    summary, counts = profile(here, "--pid", start_case(here, "phases").pid, "--rate", 200, seconds=2)
    assert 0.1 < share(counts, "compute") < 0.45
    assert 0.55 < share(counts, "rest") < 0.9
    assert all(stack[:2] == ("<module>", "phases") for stack in counts)
    assert 200 < summary["samples"] + summary["missed"] <= 400
    assert (summary["schema"], summary["mode"], summary["rate"]) == (1, "wall", 200)
    assert summary["functions"][0]["function"] == "rest"


@pytest.mark.parametrize(
    ("mode", "counted"),
    [
        ("wall", {"asleep", "in_python", "outside_python"}),
        ("cpu", {"in_python", "outside_python"}),
        ("gil", {"in_python"}),
    ],
)
def test_the_mode_chooses_the_threads_that_count(here, mode, counted):
    options = ("--pid", start_case(here, "threads").pid, "--mode", mode)
    counts = profile_until(here, lambda counts: counts.total() >= 40, *options)
    assert {function for function in leaves(counts) if share(counts, function) > 0.1} & {
        "asleep",
        "in_python",
        "outside_python",
    } == counted


def test_cpu_time_leaves_out_waiting_for_a_cpu(here):
    cpu = min(os.sched_getaffinity(0))
    spinner = [require_program("taskset"), "-c", cpu, tools.python(), here.targets / "deep_spinner.py"]
    pids = [here.start(*spinner).ready()[0] for _ in range(3)]
    summary, _ = profile(here, "--pid", ",".join(pids), "--mode", "cpu")
    assert 0 < summary["samples"] <= 110


def test_threads_are_kept_apart_by_name(here):
    _, counts = profile(here, "--pid", start_case(here, "threads").pid, "--threads", seconds=0.3)
    assert {stack[0] for stack in counts} == {
        "[thread MainThread]",
        "[thread in_python-N]",
        "[thread outside_python-N]",
    }


@pytest.mark.parametrize(
    ("version", "way"),
    [(version, "hold") for version in tools.PYTHONS] + [("3.12", "release"), ("3.11", "through_c")],
)
def test_no_stack_is_impossible_at_the_highest_rate(here, version, way):
    target = here.start(tools.python(version), here.targets / "two_chains.py", way)
    target.ready()
    options = ("--pid", target.pid, "--rate", 100_000, "--no-stop")
    counts = profile_until(here, lambda counts: len(counts) >= 18, *options, seconds=0.2)
    assert not impossible_chains(counts)


@pytest.mark.parametrize("version", ["3.8", "3.11", "3.12"])
def test_code_that_takes_the_address_of_other_code_has_its_own_name(here, version):
    options = ("--pid", start_case(here, "recompile", version=version).pid, "--rate", 5000)
    counts = profile_until(here, lambda counts: {"in_a", "in_b"} <= leaves(counts), *options)
    assert {stack[-2:] for stack in counts if stack[-1].startswith("in_")} == {("a", "in_a"), ("b", "in_b")}


def test_python_alone_is_sampled_without_a_stop(here):
    target = here.start(tools.python(), here.targets / "deep_spinner.py")
    target.ready()
    status = Path(f"/proc/{target.pid}/status")

    def sleeps():
        return [line for line in status.read_text().splitlines() if line.startswith("voluntary")]

    before = sleeps()
    _, counts = profile(here, "--pid", target.pid, seconds=0.5)
    assert {len(stack) for stack in counts} == {40}
    assert sleeps() == before


def test_children_count_unless_they_are_left_out(here):
    target = start_case(here, "parent")
    assert {stack[:2] for stack in profile(here, "--pid", target.pid, "--no-children", seconds=0.2)[1]} == {
        ("<module>", "parent")
    }
    viewer = start_endless(here, "--pid", target.pid)
    threads = agent_threads(viewer)
    target.send("\n")
    wait_until(lambda: agent_threads(viewer) > threads, "a worker for the new child")
    known = samples_shown(viewer.screen())
    viewer.wait_for(lambda screen: samples_shown(screen) > known + 300)
    target.kill()
    viewer.wait_for(lambda screen: "Wrote out.folded" in screen)
    children = [stack for stack in read_folded(here.folder / "out.folded") if stack[0] == "[child process]"]
    assert ("[child process]", "<module>", "child", "asleep") in children
    assert any("nanosleep" in stack[-1] for stack in children)


def test_native_frames_stand_below_python_frames(here):
    library = build_cruncher(here, "cruncher.so", "-shared", "-fPIC")
    target = start_case(here, "in_c", library)
    counts = profile_until(
        here, lambda counts: share(counts, "inner_loop") > 0.5, "--pid", target.pid, "--native"
    )
    assert {stack[:2] for stack in counts} == {("<module>", "in_c")}
    assert {stack[-2] for stack in counts if stack[-1] == "inner_loop"} == {"crunch"}

    summary, counts = profile(here, "--pid", target.pid, "--native", "--no-stop", seconds=0.3)
    assert set(counts) == {("<module>", "in_c")}
    assert summary["without_native"] == summary["samples"]


def test_a_compiled_program_needs_no_option(here):
    target = here.start(build_cruncher(here, "cruncher"))
    target.ready()
    counts = profile_until(here, lambda counts: share(counts, "inner_loop") > 0.5, "--pid", target.pid)
    assert {stack[-3:] for stack in counts if "inner_loop" in stack} == {("main", "crunch", "inner_loop")}
    assert set(profile(here, "--pid", target.pid, "--no-stop", seconds=0.2)[1]) == {
        ("[running, not stopped]",)
    }


@pytest.mark.parametrize("way", ["pipe", "socket", "device", "fork"])
def test_no_transfer_is_cut_short(here, way):
    here.output(require_program("cc"), "-pthread", "-o", "mover", here.targets / "bulk_mover.c")
    target = here.start(here.folder / "mover", way)
    target.ready()
    profile(here, "--pid", target.pid, "--native", "--rate", 500, seconds=0.5)
    assert "harmed" not in target.stdout


def test_a_stopped_process_is_sampled_and_stays_stopped(here):
    target = start_case(here, "phases")
    os.kill(target.pid, signal.SIGSTOP)
    wait_for_state(target.pid, "T")
    assert len(profile(here, "--pid", target.pid, "--native", seconds=0.2)[1]) == 1
    wait_for_state(target.pid, "T")


def test_it_ends_with_a_process_that_stays_a_zombie(here):
    target = start_case(here, "child")
    viewer = start_endless(here, "--pid", target.pid)
    for process in target.tree():
        os.kill(process.pid, signal.SIGKILL)
    assert viewer.wait_for_exit() == 0
    assert ("<module>", "child", "asleep") in read_folded(here.folder / "out.folded")


def test_ctrl_c_still_writes_the_result(here):
    viewer = start_endless(here, "--pid", start_case(here, "child").pid)
    viewer.press("C-c")
    viewer.wait_for(lambda screen: "Wrote out.folded" in screen)
    assert viewer.wait_for_exit() == 0
    assert set(read_folded(here.folder / "out.folded")) == {("<module>", "child", "asleep")}


@pytest.mark.parametrize("options", [(), ("--mode", "cpu"), ("--native",)], ids=" ".join)
def test_ranks_that_wait_in_mpi4py_are_told_from_the_one_that_they_wait_for(lab, options):
    login, mpi = lab.on("login"), tools.mpi("openmpi4")
    program = (mpi.python, login.targets / "profile_cases.py", "uneven_mpi")
    login.start(*mpi.command(3, "-H", "node01:2,node02:1", *program)).ready(3)
    summary, _ = profile(login, *options, seconds=2)
    assert [rank["host"] for rank in summary["ranks"]] == ["node01", "node01", "node02"]
    first, straggler, last = (rank["waiting_share"] for rank in summary["ranks"])
    assert straggler + 0.25 < min(first, last) <= max(first, last) < 0.9
    assert "Barrier" in summary["ranks"][0]["waiting_in"]
    if not options:
        widest = summary["differences"][0]
        assert (widest["function"], widest["high_ranks"], widest["most"]["rank"]) == ("own_work", "1", 1)


def test_a_slurm_job_has_a_track_for_each_rank(lab):
    login = lab.on("login")
    program = (tools.python(), login.targets / "profile_cases.py", "odd_one_out", "SLURM_PROCID")
    login.start("srun", "-N2", "-n4", *program).ready(4)
    summary, _ = profile(login, "--ranks", "1-3", "--output", "out.pftrace")
    tracks = read_perfetto(login.folder / "out.pftrace")
    work = {
        name[-1].split()[1]: {s.function for s in slices if s.depth == 2} for name, slices in tracks.items()
    }
    assert work == {"1": {"shared_work"}, "2": {"extra_work"}, "3": {"shared_work"}}
    assert {(d["function"], d["high_ranks"]) for d in summary["differences"]} == {
        ("extra_work", "2"),
        ("shared_work", "1,3"),
    }


def test_a_host_that_cannot_be_reached_is_a_hole(lab):
    login, mpi = lab.on("login"), tools.mpi("openmpi4")
    login.start(*mpi.command(2, "-H", "node01,node02", mpi.python, login.targets / "deep_rank.py")).ready(2)
    faults.stop_sshd(lab, "node02")
    read, hole = profile(login, seconds=0.5)[0]["ranks"]
    assert (read["samples"] > 0, read["error"]) == (True, None)
    assert (hole["samples"], hole["waiting_share"]) == (0, None)
    assert "node02" in hole["error"]


def test_a_process_that_may_not_be_read_ends_the_profile_at_once(lab):
    login = lab.on("login")
    hiding = (
        "import ctypes, os, time; ctypes.CDLL(None).prctl(4, 0); print('ready', os.getpid()); time.sleep(999)"
    )
    (pid,) = login.start(tools.python(), "-uc", hiding).ready()
    outcome = login.ranktop("profile", "--pid", pid, "--duration", "1h").checked(1)
    assert "may not be read" in outcome.stderr
    assert not (login.folder / "ranktop-profile.svg").exists()
