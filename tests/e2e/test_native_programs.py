"""Native stacks of programs that have no Python, which need no option."""

import os
import re
import signal
from pathlib import Path

import pytest

from support.needs import require_program
from support.reading import (
    NATIVE_CASES,
    assert_calls,
    build_cases,
    frame_named,
    functions,
    read,
    start_blocked,
    state_of,
    wait_for_state,
)
from support.waiting import wait_until

FRAME_POINTERS = [
    ["-O0"],
    ["-O2", "-fno-omit-frame-pointer"],
    ["-O2", "-fno-omit-frame-pointer", "-fstack-clash-protection", "-fcf-protection"],
]
with_frame_pointers = pytest.mark.parametrize("options", FRAME_POINTERS, ids=" ".join)


def main_thread(here, target, *options):
    rank = read(here, target.pid, *options)
    assert rank["error"] is None
    return rank["threads"][0]


def own_functions(thread, program):
    return [frame["function"] for frame in thread["frames"] if frame.get("library") == str(program)]


def switches(pid):
    return re.findall(r"ctxt_switches:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())


def assert_lines(thread):
    source = NATIVE_CASES.read_text().splitlines()
    assert_calls(thread, "main", "rest", "inlined", "wait_forever", "pause")
    for function, comment in [("rest", "the outer call"), ("inlined", "the inlined call")]:
        frame = frame_named(thread, function)
        assert (frame["kind"], frame["file"]) == ("native", str(NATIVE_CASES))
        assert source[frame["line"] - 1].endswith(comment)


@pytest.mark.parametrize(
    "options",
    [
        "-O0 -g",
        "-O2 -gdwarf-3",
        "-O2 -gdwarf-4 -no-pie",
        "-O2 -g -gz",
        "-O2 -g -gdwarf64",
        "-O2 -g -flto",
        "-O2 -g -static",
    ],
)
def test_files_lines_and_inlined_calls(here, options):
    assert_lines(main_thread(here, start_blocked(here, build_cases(here, *options.split()), "rest")))


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_separate_debug_file_is_used_only_if_it_matches(here, identity):
    objcopy, debug_file = require_program("objcopy"), here.folder / "cases.debug"
    program = build_cases(here, "-O2", "-g", identity)
    here.output(objcopy, "--only-keep-debug", program, debug_file)
    here.output(objcopy, "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
    target = start_blocked(here, program, "rest")
    assert_lines(main_thread(here, target))

    here.output(
        objcopy, "--only-keep-debug", build_cases(here, "-O1", "-g", identity, name="other"), debug_file
    )
    assert all(name.startswith("cases+0x") for name in own_functions(main_thread(here, target), program))


def test_a_stripped_frame_is_a_library_and_an_offset(here):
    program, stripped = build_cases(here, "-O2"), here.folder / "stripped"
    here.output(require_program("strip"), program, "-o", stripped)
    thread = main_thread(here, start_blocked(here, stripped, "rest"))
    frames = [frame for frame in thread["frames"] if frame.get("library") == str(stripped)]
    assert [frame["function"] for frame in frames] == [f"stripped+{frame['offset']:#x}" for frame in frames]
    named = here.output(require_program("addr2line"), "-fe", program, *(hex(f["offset"] - 1) for f in frames))
    assert named.splitlines()[::2] == ["_start", "main", "rest", "wait_forever"]


@pytest.mark.parametrize("case", ["rest", "in_handler", "stale_frames"])
def test_names_and_lines_agree_with_gdb(here, case):
    program = build_cases(here, "-O2", "-g")
    target = start_blocked(here, program, case)
    frames = main_thread(here, target)["frames"]
    ours = [(f["function"], str(f["line"])) for f in reversed(frames) if f["file"] == str(NATIVE_CASES)]
    gdb = [require_program("gdb"), "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "backtrace"]
    trace = here.output(*gdb, "-p", target.pid)
    assert ours == re.findall(r"(?m)^#\d+ +(?:0x\w+ in )?(\w+) \(.*native_cases.c:(\d+)$", trace)


@with_frame_pointers
def test_a_blocked_thread_is_read_through_frame_pointers_without_a_stop(here, options):
    program = build_cases(here, *options)
    for case, calls in {
        "stale_frames": ["stale_frames", "unwritten_variables"],
        "poll_forever": ["poll_forever"],
        "huge_frames": ["huge_frames", *["huge_frame"] * 4, "wait_forever"],
        "deep": ["deep", *["descend"] * 5000, "wait_forever"],
    }.items():
        target = start_blocked(here, program, case)
        thread = main_thread(here, target, "--no-stop")
        assert (own_functions(thread, program), thread["gap"]) == (["_start", "main", *calls], None)
        before = switches(target.pid)
        assert main_thread(here, target)["frames"] == thread["frames"]
        assert switches(target.pid) == before


@with_frame_pointers
@pytest.mark.parametrize("case", ["stale_direct_call", "stale_indirect_call"])
def test_a_stale_frame_above_pushed_arguments_is_not_the_caller(here, options, case):
    program = build_cases(here, *options)
    target = start_blocked(here, program, case)
    whole = (["_start", "main", case, "pushes_argument"], False)
    unstopped, stopped = (
        (own_functions(thread, program), bool(thread["gap"]))
        for thread in (main_thread(here, target, "--no-stop"), main_thread(here, target))
    )
    assert unstopped in (whole, (["pushes_argument"], True))
    assert stopped == whole


def test_a_frame_of_unknown_size_takes_a_stop_only_where_that_goes_unnoticed(here):
    program = build_cases(here, "-O2")
    pausing, polling = (start_blocked(here, program, f"alloca_and_{call}") for call in ("pause", "poll"))
    thread = main_thread(here, pausing)
    assert own_functions(thread, program) == ["_start", "main", "alloca_and_pause", "sized_at_run_time"]
    wait_for_state(pausing.pid, "S")
    for thread in (main_thread(here, pausing, "--no-stop"), main_thread(here, polling)):
        assert own_functions(thread, program) == ["sized_at_run_time"]
        assert thread["gap"].startswith("outer native frames are missing")
    assert "interrupted" not in polling.stdout


def test_a_signal_handler_on_another_stack(here):
    target = start_blocked(here, build_cases(here, "-O2"), "in_handler")
    assert_calls(main_thread(here, target), "main", "in_handler", "raise", "handler", "wait_forever")


def test_a_running_thread_in_the_vdso(here):
    target = start_blocked(here, build_cases(here, "-O2"), "spin_in_vdso", state="R")

    def is_in_vdso():
        thread = main_thread(here, target)
        assert_calls(thread, "main", "spin_in_vdso")
        return thread["frames"][-1]["library"] == "[vdso]"

    wait_until(is_in_vdso, "a sample in the vDSO")


def test_a_running_thread_that_may_not_be_stopped_says_so(here):
    target = start_blocked(here, build_cases(here, "-O2"), "spin", state="R")
    (thread,) = read(here, target.pid, "--no-stop")["threads"]
    assert (thread["frames"], "stopping it is not allowed" in thread["gap"]) == ([], True)


@pytest.mark.parametrize(
    ("case", "first"), [("generated", "[generated code]"), ("smash_and_wait",) * 2, ("zero_and_wait",) * 2]
)
def test_a_stack_that_cannot_be_followed_is_labelled(here, case, first):
    thread = main_thread(here, start_blocked(here, build_cases(here, "-O2"), case))
    assert functions(thread) == [first, "wait_forever", "pause"]
    assert thread["gap"].startswith("outer native frames are missing")


def test_hundreds_of_threads(here):
    target = here.start(build_cases(here, "-O2"), "crowd")
    target.ready(301)
    main, *others = read(here, target.pid)["threads"]
    assert (main["main"], [thread["name"] for thread in others]) == (True, ["helper"] * 300)
    for thread in others:
        assert_calls(thread, "helper", "wait_forever")


def test_a_process_that_outlives_its_main_thread_is_no_zombie(here):
    target = start_blocked(here, build_cases(here, "-O2"), "outlive_main", state="Z")
    rank = read(here, target.pid)
    (thread,) = rank["threads"]
    assert (rank["state"] in ("sleeping", "running"), rank["pid"], thread["main"]) == (
        True,
        target.pid,
        False,
    )
    assert_calls(thread, "helper", "wait_forever")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_disk_wait(here, level):
    target = start_blocked(here, build_cases(here, level), "stuck", state="D")
    assert_calls(main_thread(here, target), "main", "stuck", "vfork")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_stopped_process_is_read_and_stays_stopped(here, level):
    target = start_blocked(here, build_cases(here, level), "spin", state="R")
    os.kill(target.pid, signal.SIGSTOP)
    wait_for_state(target.pid, "T")
    assert_calls(main_thread(here, target), "main", "spin")
    assert state_of(target.pid) == "T"


def test_epoll_wait_is_never_interrupted(here):
    target = here.start(build_cases(here, "-O2"), "poll_often")
    target.ready()
    for _ in range(20):
        assert_calls(main_thread(here, target), "main", "poll_often")
    assert "interrupted" not in target.stdout
