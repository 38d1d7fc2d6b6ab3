"""The machine's processes as /proc shows them, for finding and ending those that a test started."""

import contextlib
import os
import signal
from collections.abc import Iterable
from dataclasses import dataclass, field

from support.waiting import wait_until


@dataclass(frozen=True)
class Entry:
    """One process. Its start time is part of its identity, so that a reused pid is never taken for it."""

    pid: int
    start_time: int
    name: str = field(compare=False)
    state: str = field(compare=False)
    parent: int = field(compare=False)
    session: int = field(compare=False)
    threads: int = field(compare=False)

    def alive(self) -> bool:
        now = look_up(self.pid)
        # A process whose main thread has ended shows as a zombie while its other threads run.
        return now is not None and now == self and (now.state != "Z" or now.threads > 1)

    def signal(self, number: int) -> None:
        """Does nothing if it has ended."""
        if self.alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)


def look_up(pid: int) -> Entry | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            stat = file.read(4096).decode(errors="replace")
    except OSError:
        return None
    name, _, rest = stat.partition("(")[2].rpartition(") ")
    fields = rest.split()
    return Entry(pid, int(fields[19]), name, fields[0], int(fields[1]), int(fields[3]), int(fields[17]))


def pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def everything() -> list[Entry]:
    return [entry for pid in pids() if (entry := look_up(pid))]


def with_descendants(roots: Iterable[Entry]) -> set[Entry]:
    """The roots that still exist, all below them, and the members of the sessions that they lead."""
    table, known = everything(), set(roots)
    # The entries of now, since a name changes with exec.
    found = {entry for entry in table if entry in known}
    while True:
        pids = {entry.pid for entry in found}
        more = {entry for entry in table if entry.parent in pids or entry.session in pids} - found
        if not more:
            return found
        found |= more


def kill_all(entries: Iterable[Entry]) -> None:
    """Kills the processes and waits until they are dead."""
    doomed = [entry for entry in entries if entry.alive()]
    for entry in doomed:
        entry.signal(signal.SIGKILL)
    wait_until(lambda: not any(entry.alive() for entry in doomed), f"the end of {doomed}")
