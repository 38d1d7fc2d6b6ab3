"""Native frames among Python's."""

import json
import shutil
from pathlib import Path

import pytest

from support import tools
from support.needs import require, require_program, require_root
from support.reading import (
    CASES,
    assert_calls,
    build_cases,
    frame_named,
    functions,
    python_functions,
    read,
    start_blocked,
    start_case,
    wait_for_state,
)
from support.waiting import wait_until

every_version = pytest.mark.parametrize("version", [*tools.PYTHONS, None])
# One of each way to match Python's frames with native ones, and the one with frame pointers.
some_versions = pytest.mark.parametrize("version", ["3.9", "3.11", "3.12", "3.15"])


@pytest.fixture
def library(here):
    return build_cases(here, "-O2", name="libcases.so")


def threads_of(here, pid, *options):
    return read(here, pid, "--native", *options)["threads"]


def in_library(library, function, version="3.12"):
    return [tools.python(version), CASES, "call_library", library, function]


def only_child(process):
    (pid,) = (entry.pid for entry in process.tree() if entry.pid != process.pid)
    wait_for_state(pid, "S")
    return pid


@every_version
def test_calls_through_c_merge_and_lose_their_plumbing(here, version):
    target = start_blocked(here, tools.python(version), CASES, "through_c")
    (thread,) = threads_of(here, target.pid, "--no-stop")
    names = functions(thread)
    first, last = names.index("<module>"), names.index("rest")
    assert (names[0], thread["gap"]) == ("__libc_start_main", None)
    assert names[first : last + 1] == ["<module>", *["through_c"] * 3, "rest"]
    assert names[-1] in ("select", "clock_nanosleep")
    assert not [name for name in names if "PyEval" in name or "Vectorcall" in name]
    if version is not None:
        assert frame_named(thread, "time_sleep")["library"] == str(Path(tools.python(version)).resolve())


@every_version
def test_native_frames_leave_the_python_stacks_as_they_are(here, version):
    target = here.start(tools.python(version), tools.TARGETS / "own_view.py")
    expected = json.loads(target.ready()[0])
    threads = {thread["name"]: thread for thread in threads_of(here, target.pid)}
    for name, view in expected.items():
        assert (python_functions(threads[name]), threads[name]["gap"]) == (
            [f[0] for f in view["frames"]],
            None,
        )
        assert threads[name]["frames"][-1]["kind"] == "native"


@pytest.mark.parametrize("version", ["3.6", "3.10", "3.13"])
def test_a_stripped_interpreter(here, version):
    program, home = here.folder / "python", Path(tools.python(version)).parents[1]
    here.output(require_program("strip"), tools.python(version), "-o", program)
    environment = [f"PYTHONHOME={home}", f"LD_LIBRARY_PATH={home}/lib"]
    (thread,) = threads_of(here, start_blocked(here, "env", *environment, program, CASES, "through_c").pid)
    assert_calls(thread, "__libc_start_main", "<module>", *["through_c"] * 3, "rest")
    assert thread["frames"][-1]["kind"] == "native"


def test_a_thread_that_waits_for_the_gil_shows_it(here):
    script = (
        "import ctypes, threading\nthreading.Thread(target=lambda: [0 for _ in iter(int, 1) if 0]).start()\n"
    )
    target = start_blocked(
        here,
        tools.python("3.12"),
        "-c",
        script + "print('ready', flush=True); ctypes.PyDLL(None).sleep(3600)",
    )
    wait_until(lambda: "take_gil" in functions(threads_of(here, target.pid)[1]), "a wait for the GIL")


def test_a_thread_with_no_python_frames_is_listed_on_request(here, library):
    target = here.start(*in_library(library, "start_thread"))
    target.ready(2)
    assert len(read(here, target.pid)["threads"]) == 1
    main, helper = threads_of(here, target.pid)
    assert (main["name"], helper["name"], helper["gil"]) == ("MainThread", "helper", None)
    assert_calls(helper, "helper", "wait_forever")


@some_versions
def test_thousands_of_frames(here, version):
    (thread,) = threads_of(here, start_case(here, "deep", version).pid)
    assert_calls(thread, "__libc_start_main", "<module>", *["deep"] * 5000, "rest")


@some_versions
def test_hundreds_of_threads(here, version):
    main, *workers = threads_of(here, start_case(here, "crowd", version).pid)
    assert (main["main"], len(workers)) == (True, 300)
    for thread in workers:
        assert_calls(thread, "_bootstrap", "run")
        assert thread["frames"][0]["kind"] == "native"


@some_versions
def test_a_subinterpreter_stands_inside_its_caller(here, version):
    require(here.run(tools.python(version), "-c", "import _testcapi").status == 0, "no _testcapi module")
    (thread,) = threads_of(here, start_blocked(here, tools.python(version), CASES, "subinterpreter").pid)
    assert_calls(thread, "<module>", "subinterpreter", "run_in_subinterp", "<module>", "inside", "time_sleep")


def test_a_subinterpreter_in_another_thread_does_not_hide_the_main_one(here):
    target = here.start(tools.python("3.14"), CASES, "subinterpreter_in_thread")
    target.ready(2)
    main, second = threads_of(here, target.pid)
    assert_calls(main, "<module>", "subinterpreter_in_thread", "rest")
    assert_calls(second, "run", "exec", "<module>", "inside")


@some_versions
def test_a_fork_made_in_c(here, version):
    child = int(start_case(here, "fork_in_c", version).ready()[0])
    wait_for_state(child, "S")
    (thread,) = threads_of(here, child)
    assert_calls(thread, "<module>", "fork_in_c", "sleep")


@some_versions
@pytest.mark.parametrize("case", ["wait_at_exit", "wait_in_atexit"])
def test_an_interpreter_that_is_ending_has_a_native_stack_unasked(here, library, version, case):
    rank = read(here, start_blocked(here, tools.python(version), CASES, case, library).pid)
    assert rank["error"] is None
    assert_calls(rank["threads"][0], "__libc_start_main", "wait_forever")
    assert any("Py_Finalize" in name for name in functions(rank["threads"][0]))


@some_versions
def test_an_interpreter_that_is_starting_has_a_native_stack_unasked(here, version):
    target = here.start(tools.python(version), "-")
    wait_for_state(target.pid, "S")
    assert_calls(read(here, target.pid)["threads"][0], "__libc_start_main", "read")


@pytest.mark.parametrize("version", ["3.12", "3.15"])
def test_disk_wait(here, version):
    (thread,) = threads_of(
        here, start_blocked(here, tools.python(version), CASES, "disk_wait", state="D").pid
    )
    assert_calls(thread, "<module>", "disk_wait", "posix_spawn")


def test_a_running_thread_keeps_its_python_frames_if_it_may_not_be_stopped(here):
    target = start_blocked(here, tools.python(), CASES, "spin_in_c", state="R")
    assert_calls(threads_of(here, target.pid)[0], "<module>", "spin_in_c", "ffi_call", "pthread_spin_lock")
    (thread,) = threads_of(here, target.pid, "--no-stop")
    assert functions(thread) == ["<module>", "spin_in_c"]
    assert thread["gap"] == "no native frames: the thread was running, and stopping it is not allowed"


def test_a_traced_process(here, library):
    tracer = here.start(require_program("strace"), "-o", "/dev/null", *in_library(library, "wait_forever"))
    tracer.ready()
    assert_calls(threads_of(here, only_child(tracer))[0], "<module>", "call_library", "wait_forever")


@pytest.mark.parametrize("version", ["3.9", "3.12"])
def test_a_container_with_ids_and_a_library_of_its_own(here, library, version):
    require_root("a container")
    inside = here.folder / "inside"
    inside.mkdir()
    script = f'mount -t tmpfs none {inside} && cp {library} {inside} && exec "$@"'
    command = in_library(inside / library.name, "start_thread", version)
    outer = here.start(require_program("unshare"), "-mpf", "--mount-proc", "sh", "-c", script, "sh", *command)
    outer.ready(2)
    main, helper = threads_of(here, only_child(outer))
    assert_calls(main, "__libc_start_main", "<module>", "rest")
    assert frame_named(helper, "wait_forever")["library"] == str(inside / library.name)


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_a_library_that_is_gone(here, library, fate):
    target = start_blocked(here, *in_library(library, "rest"))
    library.unlink()
    if fate == "replaced":
        build_cases(here, "-O0", name=library.name)
    (thread,) = threads_of(here, target.pid)
    assert_calls(thread, "<module>", "call_library", "rest", "wait_forever")
    assert frame_named(thread, "rest")["library"] == str(library)


@pytest.mark.parametrize("version", ["3.9", "3.11"])
def test_a_stripped_libpython_that_was_deleted(here, version):
    home, program, copy = (
        Path(tools.python(version)).parents[1],
        here.folder / "embed",
        here.folder / "lib.so",
    )
    here.output(require_program("cc"), tools.TARGETS / "embed_python.c", "-o", program, "-ldl")
    here.output(require_program("strip"), home / f"lib/libpython{version}.so.1.0", "-o", copy)
    environment = [f"PYTHONHOME={home}", f"LD_LIBRARY_PATH={home}/lib"]
    target = start_blocked(here, "env", *environment, program, copy, CASES, "through_c")
    copy.unlink()
    (thread,) = threads_of(here, target.pid)
    assert_calls(thread, "main", "<module>", *["through_c"] * 3, "rest")
    assert functions(thread).index("<module>") == functions(thread).index("main") + 1


def test_a_process_that_calls_exec_again_and_again_has_a_stack_or_a_reason(here):
    script = here.write("again.py", "import os, sys\nos.execv(sys.executable, sys.orig_argv)\n")
    target = here.start(tools.python("3.12"), "-S", script)
    for _ in range(15):
        outcome = here.ranktop("once", "--native", "--format", "json", "--pid", target.pid)
        (rank,) = json.loads(outcome.stdout)["ranks"]
        assert rank["error"] or all(thread["frames"] or thread["gap"] for thread in rank["threads"])
        assert rank["error"] or rank["threads"]
    assert target.running


@pytest.mark.parametrize("size", [0, 100, 5000, 10000])
def test_a_library_that_is_cut_short_costs_only_the_frames_beyond_it(here, library, size):
    target = start_blocked(here, *in_library(library, "rest"))
    with library.open("r+b") as file:
        file.truncate(size)
    (thread,) = threads_of(here, target.pid)
    assert (python_functions(thread), functions(thread)[-1]) == (["<module>", "call_library"], "pause")
    assert thread["frames"][-2]["library"] == str(library)
    assert thread["gap"].startswith("outer native frames are missing")


@pytest.mark.parametrize("case", ["load_copy", "map_copy"])
def test_a_runtime_that_is_mapped_twice(here, case):
    (original,) = Path(tools.python("3.13")).parents[1].glob("lib/libpython3.13.so.1.0")
    copy = shutil.copy(original, here.folder)
    (thread,) = threads_of(here, start_blocked(here, tools.python("3.13"), CASES, case, copy).pid)
    assert_calls(thread, "__libc_start_main", "<module>", case, "rest", "time_sleep")
