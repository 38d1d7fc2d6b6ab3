"""A program that runs beside the test."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Self

from support import process_table
from support.waiting import DEADLINE_SECONDS, wait_until

_PEEK_AT_EXIT = os.WEXITED | os.WNOHANG | os.WNOWAIT

# A shell starts background commands with SIGINT ignored, and what we start would inherit that.
if (
    signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    and threading.current_thread() is threading.main_thread()
):
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _text_of(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


class Process:
    """Writes to files, so it never blocks on a full pipe. Closing it ends it and all its descendants."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self._command = shlex.join(command)
        self._stdout = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._child = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=self._stdout,
            stderr=self._stderr,
            bufsize=0,
            start_new_session=True,
        )
        self.pid = self._child.pid
        self._known = {entry} if (entry := process_table.look_up(self.pid)) else set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        return f"{self._command}\n--- stdout\n{self.stdout[-4000:]}\n--- stderr\n{self.stderr[-4000:]}"

    @property
    def stdout(self) -> str:
        return _text_of(self._stdout)

    @property
    def stderr(self) -> str:
        return _text_of(self._stderr)

    @property
    def running(self) -> bool:
        if self._child.returncode is None and os.waitid(os.P_PID, self.pid, _PEEK_AT_EXIT):
            self.tree()  # while it is a zombie, the orphans in its session can still be traced to it
            self._child.wait()
        return self._child.returncode is None

    def wait_for_lines(self, pattern: str, count: int = 1, timeout: float = DEADLINE_SECONDS) -> list[str]:
        """The whole lines of stdout that match `pattern`, once there are at least `count`."""

        def matching() -> list[str] | None:
            ended = not self.running
            lines = [line for line in self.stdout.split("\n")[:-1] if re.search(pattern, line)]
            if len(lines) >= count:
                return lines
            if ended:
                raise AssertionError(f"ended after {len(lines)} of {count} lines with {pattern!r}: {self}")
            return None

        lines = wait_until(matching, lambda: f"{count} lines with {pattern!r} from {self}", timeout)
        self.tree()
        return lines

    def ready(self, count: int = 1, timeout: float = DEADLINE_SECONDS) -> list[str]:
        """Waits for `count` lines with the word "ready", and returns what follows that word in each."""
        return [
            line.partition("ready")[2].strip() for line in self.wait_for_lines(r"\bready\b", count, timeout)
        ]

    def send(self, text: str) -> None:
        assert self._child.stdin
        self._child.stdin.write(text.encode())

    def close_stdin(self) -> None:
        assert self._child.stdin
        self._child.stdin.close()

    def wait(self, timeout: float = DEADLINE_SECONDS) -> int:
        """Waits for the program to end, and returns its exit status."""
        wait_until(lambda: not self.running, lambda: f"the end of {self}", timeout)
        return self._child.returncode

    def tree(self) -> set[process_table.Entry]:
        """The program and its descendants. Once seen here, they are followed even as orphans."""
        self._known = process_table.with_descendants(self._known)
        return self._known

    def kill(self) -> None:
        """Ends the program and its descendants. Its output can still be read."""
        while alive := [entry for entry in self.tree() if entry.alive()]:
            process_table.kill_all(alive)
        self._child.wait(DEADLINE_SECONDS)

    def close(self) -> None:
        self.kill()
        self.close_stdin()
        self._stdout.close()
        self._stderr.close()
