"""Processes that are hard to read, or cannot be."""

import os
import shutil
from pathlib import Path

import pytest

from support import tools
from support.needs import require, require_program, require_root
from support.reading import CASES, assert_calls, functions, read, start_blocked, start_case, wait_for_state

# One of each way to store frames and thread ids.
some_versions = pytest.mark.parametrize("version", ["3.6", "3.10", "3.11", "3.12", "3.14t"])


def beside_a_healthy_rank(here, pid, *options):
    healthy = start_case(here, "rest")
    first, second = here.json("once", "--pid", pid, "--pid", healthy.pid, *options)["ranks"]
    assert functions(second["threads"][0])[:2] == ["<module>", "rest"]
    return first


@some_versions
def test_thousands_of_frames(here, version):
    (thread,) = read(here, start_case(here, "deep", version).pid)["threads"]
    assert functions(thread)[:5002] == ["<module>", *["deep"] * 5000, "rest"]


@some_versions
def test_hundreds_of_threads(here, version):
    target = start_case(here, "crowd", version)
    threads = read(here, target.pid)["threads"]
    assert [thread["name"] for thread in threads] == ["MainThread", *(f"worker-{n}" for n in range(300))]
    assert {str(thread["tid"]) for thread in threads} == set(os.listdir(f"/proc/{target.pid}/task"))


@some_versions
def test_a_fork_made_in_c_leaves_one_thread_with_a_new_id(here, version):
    child = int(start_case(here, "fork_in_c", version).ready()[0])
    (thread,) = read(here, child)["threads"]
    assert (thread["tid"], functions(thread)) == (child, ["<module>", "fork_in_c"])


@some_versions
def test_ids_are_translated_out_of_a_pid_namespace(here, version):
    require_root("a PID namespace")
    outer = here.start(
        require_program("unshare"), "-mpf", "--mount-proc", tools.python(version), CASES, "pair"
    )
    assert outer.ready() == ["1"]
    (pid,) = (entry.pid for entry in outer.tree() if entry.pid != outer.pid)
    tids = {thread["name"]: thread["tid"] for thread in read(here, pid)["threads"]}
    (second,) = set(map(int, os.listdir(f"/proc/{pid}/task"))) - {pid}
    assert tids == {"MainThread": pid, "second": second}


@pytest.mark.parametrize("script", ["train.py", "./train.py"])
@pytest.mark.parametrize("move", ["pass", "os.chdir('/')"])
def test_a_relative_file_name_becomes_absolute(here, script, move):
    path = here.write("train.py", f"import os, time\n{move}\nprint('ready', flush=True); time.sleep(3600)\n")
    target = here.start(tools.python("3.8"), script, env={"PWD": here.folder})
    target.ready()
    (frame,) = read(here, target.pid)["threads"][0]["frames"]
    assert (frame["file"], frame["line"]) == (str(path), 3)


def test_a_thread_unknown_to_threading_has_the_kernels_name(here):
    target = here.start(
        tools.python("3.12"), "-S", "-c", "import time; print('ready', flush=True); time.sleep(3600)"
    )
    target.ready()
    (thread,) = read(here, target.pid)["threads"]
    assert thread["name"] == Path(f"/proc/{target.pid}/comm").read_text().strip()


def test_disk_wait(here):
    target = start_case(here, "disk_wait", "3.12")
    wait_for_state(target.pid, "D")
    rank = read(here, target.pid)
    assert (rank["state"], functions(rank["threads"][0])) == ("disk", ["<module>", "disk_wait"])


def test_memory_that_blocks_its_reader_is_only_a_hole(here):
    target = start_case(here, "block_readers")
    require(target.ready()[0] != "unsupported", "userfaultfd needs root or vm.unprivileged_userfaultfd")
    rank = beside_a_healthy_rank(here, target.pid)
    assert "could not be read in time" in str(rank["error"])
    assert (rank["pid"], rank["state"]) == (target.pid, "sleeping")


def test_a_process_without_python_has_a_native_stack(here):
    rank = beside_a_healthy_rank(here, start_blocked(here, "sh", "-c", "echo ready; read line").pid)
    assert (rank["error"], rank["python_version"]) == (None, None)
    assert_calls(rank["threads"][0], "__libc_start_main", "read")


def test_an_undumpable_process_names_the_remedy(here):
    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
    # The copies are passed as open files, since the checkout may be closed to other users.
    program = shutil.copy(here.program, here.folder)
    target = here.start("sh", "-c", 'exec "$@" <"$0"', CASES, *as_nobody, tools.python(), "-", "undumpable")
    target.ready()
    command = [*as_nobody, "/proc/self/fd/3", "once", "--pid", target.pid]
    outcome = here.run("sh", "-c", 'exec "$@" 3<"$0"', program, *command).checked(1)
    assert "not dumpable" in outcome.stdout + outcome.stderr
