"""Reading single processes, for the tests of the Python and native readers."""

from pathlib import Path
from typing import Any

from support import tools
from support.host import Host, Word
from support.needs import require_program
from support.process import Process
from support.waiting import wait_until

CASES = tools.TARGETS / "python_cases.py"
NATIVE_CASES = tools.TARGETS / "native_cases.c"


def start_case(host: Host, case: str, version: str | None = None) -> Process:
    """One of python_cases.py, once it is ready."""
    target = host.start(tools.python(version), CASES, case)
    target.ready()
    return target


def read(host: Host, pid: int, *options: Word, status: int = 0) -> Any:
    """The process's entry in the JSON of `once`."""
    return host.json("once", "--pid", pid, *options, status=status)["ranks"][0]


def functions(thread: Any) -> list[str]:
    return [frame["function"] for frame in thread["frames"]]


def python_functions(thread: Any) -> list[str]:
    return [frame["function"] for frame in thread["frames"] if frame["kind"] == "python"]


def frame_named(thread: Any, function: str) -> Any:
    return thread["frames"][functions(thread).index(function)]


def assert_calls(thread: Any, *expected: str) -> None:
    """The stack is whole, and has these functions in this order."""
    assert thread["gap"] is None, functions(thread)
    rest = iter(functions(thread))
    assert all(name in rest for name in expected), functions(thread)


def build_cases(host: Host, *options: Word, name: str = "cases") -> Path:
    """native_cases.c as a program, or as a library if its name ends in .so."""
    path = host.folder / name
    shared = ["-shared", "-fPIC"] if name.endswith(".so") else []
    host.output(require_program("cc"), NATIVE_CASES, "-o", path, "-pthread", "-ldl", *shared, *options)
    return path


def start_blocked(host: Host, *command: Word, state: str = "S") -> Process:
    target = host.start(*command)
    target.ready()
    wait_for_state(target.pid, state)
    return target


def state_of(pid: int) -> str:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def wait_for_state(pid: int, letter: str) -> None:
    wait_until(lambda: state_of(pid) == letter, f"process {pid} to reach state {letter}")
