"""A real terminal for a program: tmux, on a socket of its own."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from support import process_table
from support.needs import require_program
from support.waiting import DEADLINE_SECONDS, wait_until


class Terminal:
    """The last screen stays readable after the program ends."""

    def __init__(self, command: Sequence[str], folder: Path, columns: int, rows: int) -> None:
        program = require_program("tmux")
        self._socket_folder = Path(tempfile.mkdtemp(prefix="ranktop-tmux-"))
        self._tmux = [program, "-u", "-f", "/dev/null", "-S", str(self._socket_folder / "socket")]
        self.tmux(
            *("start-server", ";"),
            *("set-option", "-g", "remain-on-exit", "on", ";"),
            *("set-option", "-g", "remain-on-exit-format", "", ";"),
            *("set-option", "-g", "status", "off", ";"),
            *("set-option", "-g", "default-terminal", "tmux-256color", ";"),
            *("new-session", "-d", "-x", str(columns), "-y", str(rows), "-c", str(folder)),
            *("env", "LANG=C.UTF-8", *command),
        )
        server = process_table.look_up(int(self.variable("pid")))
        assert server
        self._server = server

    def tmux(self, *arguments: str) -> str:
        command = [*self._tmux, *arguments]
        return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, timeout=DEADLINE_SECONDS)

    def variable(self, name: str) -> str:
        """One of tmux's format variables, such as pane_pid, alternate_on or cursor_flag."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def press(self, *keys: str) -> None:
        """Keys go by tmux's names: q, Space, Enter, Escape, Down, C-c."""
        self.tmux("send-keys", *keys)

    def type(self, text: str) -> None:
        """Sends the text's bytes as they are, escape sequences included."""
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in text.encode()))

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def screen(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def wait_for(self, wanted: str | re.Pattern[str] | Callable[[str], object]) -> str:
        """Waits for a screen that holds the text, matches the pattern or passes the test, and returns it."""

        def probe() -> str | None:
            screen = self.screen()
            if isinstance(wanted, str):
                return screen if wanted in screen else None
            return screen if (wanted if callable(wanted) else wanted.search)(screen) else None

        return wait_until(probe, lambda: f"{wanted!r} on the screen:\n{self.screen()}")

    def wait_for_exit(self) -> int:
        """The program's exit status, or the negated number of the signal that ended it."""

        def ending() -> str:
            os.kill(self._server.pid, signal.SIGCHLD)  # tmux 3.3 now and then misses the real one
            if number := self.variable("pane_dead_signal"):
                return f"-{number}"
            return self.variable("pane_dead_status")

        return int(wait_until(ending, lambda: f"the program's end, with this screen:\n{self.screen()}"))

    def tree(self) -> set[process_table.Entry]:
        """tmux, the program and its descendants."""
        return process_table.with_descendants([self._server])

    def close(self) -> None:
        process_table.kill_all(self.tree())
        shutil.rmtree(self._socket_folder)
