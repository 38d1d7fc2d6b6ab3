"""Running things as one user on one host: this machine, or a host of the lab."""

import json
import shlex
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.process import Process
from support.terminal import Terminal
from support.waiting import DEADLINE_SECONDS

Word = str | int | Path
Environment = Mapping[str, Word]


@dataclass(frozen=True)
class Outcome:
    command: str
    status: int
    stdout: str
    stderr: str

    def checked(self, status: int = 0) -> "Outcome":
        if self.status != status:
            raise AssertionError(
                f"{self.command}: exit {self.status}, not {status}\n{self.stdout}{self.stderr}"
            )
        return self


@dataclass(frozen=True)
class Host:
    """All that is started through a Host is ended when `cleanup` closes, as it does after each test."""

    cleanup: ExitStack
    folder: Path  # where commands start; this user may write there
    program: Path  # ranktop
    targets: Path  # tests/targets
    entry: Sequence[str] = ()  # the words that take a command to this host

    def command(self, *words: Word, env: Environment | None = None) -> list[str]:
        """The whole command line that runs `words` here, with `env` added to the environment."""
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        return [*self.entry, *(["env", *settings] if settings else []), *map(str, words)]

    def start(self, *words: Word, env: Environment | None = None) -> Process:
        return self.cleanup.enter_context(Process(self.command(*words, env=env), self.folder))

    def run(
        self, *words: Word, env: Environment | None = None, stdin: str = "", timeout: float = DEADLINE_SECONDS
    ) -> Outcome:
        """Runs a command to its end, whatever its status. What it leaves running stays until the clean-up."""
        process = self.start(*words, env=env)
        if stdin:
            process.send(stdin)
        process.close_stdin()
        return Outcome(shlex.join(map(str, words)), process.wait(timeout), process.stdout, process.stderr)

    def output(self, *words: Word, env: Environment | None = None) -> str:
        """The stripped output of a command that must succeed."""
        return self.run(*words, env=env).checked().stdout.strip()

    def write(self, name: str, text: str) -> Path:
        """Makes a file in this user's folder."""
        path = self.folder / name
        self.run("sh", "-c", 'cat >"$0"', path, stdin=text).checked()
        return path

    def ranktop(self, *arguments: Word, env: Environment | None = None) -> Outcome:
        return self.run(self.program, *arguments, env=env)

    def json(self, *arguments: Word, env: Environment | None = None, status: int = 0) -> Any:
        """The document that ranktop prints for `arguments` and --format json."""
        return json.loads(self.ranktop(*arguments, "--format", "json", env=env).checked(status).stdout)

    def terminal(
        self, *words: Word, env: Environment | None = None, columns: int = 120, rows: int = 40
    ) -> Terminal:
        terminal = Terminal(self.command(*words, env=env), self.folder, columns, rows)
        self.cleanup.callback(terminal.close)
        return terminal
