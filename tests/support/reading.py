"""Reading single processes, for the tests of the Python reader."""

from pathlib import Path
from typing import Any

from support import tools
from support.host import Host, Word
from support.process import Process
from support.waiting import wait_until

CASES = tools.TARGETS / "python_cases.py"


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


def state_of(pid: int) -> str:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def wait_for_state(pid: int, letter: str) -> None:
    wait_until(lambda: state_of(pid) == letter, f"process {pid} to reach state {letter}")
