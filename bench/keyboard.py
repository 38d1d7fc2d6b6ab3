"""A program on a bare pseudo-terminal, where the answer to a key can be timed to a millisecond."""

import itertools
import os
import select
import subprocess
import termios
import time

from support import process_table
from support.host import Environment, Host, Word

ROWS, COLUMNS = 50, 200
REPAINT = "\f"
# Keys are served in order and then drawn once, so a rare letter in the prompt of `g` shows that all were.
# They take turns, since a cell that stays the same is not drawn again.
ECHOES = "þð"
CLOSE_PROMPT = "\x7f\r"


class Keyboard:
    def __init__(self, host: Host, *words: Word, env: Environment) -> None:
        self._terminal, programs_end = os.openpty()
        termios.tcsetwinsize(programs_end, (ROWS, COLUMNS))
        command = host.command(*words, env={**env, "TERM": "xterm-256color", "LANG": "C.UTF-8"})
        self._child = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=programs_end,
            stdout=programs_end,
            stderr=programs_end,
            cwd=host.folder,
        )
        os.close(programs_end)
        self._output = b""
        self._echoes = itertools.cycle(ECHOES)

    def tree(self) -> set[process_table.Entry]:
        root = process_table.look_up(self._child.pid)
        return process_table.with_descendants([root] if root else [])

    def close(self) -> None:
        process_table.kill_all(self.tree())
        self._child.wait()
        os.close(self._terminal)

    def send(self, keys: str) -> None:
        self._output = b""
        os.write(self._terminal, keys.encode())

    def read(self, seconds: float, until: str | None = None) -> bool:
        """Whether that text has been drawn since the last keys."""
        deadline = time.monotonic() + seconds
        while until is None or until.encode() not in self._output:
            if not select.select([self._terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
                return False
            try:
                self._output += os.read(self._terminal, 1 << 16)
            except OSError as error:
                raise AssertionError(f"the program ended after {self._output[-500:]!r}") from error
        return True

    def wait_for(self, text: str, seconds: float) -> None:
        """A terminal is sent only the cells that change, so this asks for the whole screen now and then."""
        deadline = time.monotonic() + seconds
        while not self.read(0.5, text):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} was not drawn, but {self._output[-3000:]!r}")
            self.send(REPAINT)

    def answer_time(self, keys: str) -> float:
        start = time.monotonic()
        echo = next(self._echoes)
        self.send(f"{keys}g{echo}")
        if not self.read(60, echo):
            raise TimeoutError(f"no answer to {keys!r}")
        seconds = time.monotonic() - start
        self.send(CLOSE_PROMPT)
        return seconds
