"""Running `ranktop monitor` and reading what it writes."""

import csv
import json
import os
import signal
from pathlib import Path
from typing import Any

from support import tools
from support.host import Environment, Host, Word
from support.process import Process
from support.waiting import wait_until

Row = dict[str, str]


def case(host: Host, *words: Word) -> list[Word]:
    """The command for one of tests/targets/usage_cases.py."""
    return [tools.python(), host.targets / "usage_cases.py", *words]


def start_case(host: Host, *words: Word) -> Process:
    process = host.start(*case(host, *words))
    process.ready()
    return process


def read_rows(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


class Monitor:
    """Samples ten times a second until it is stopped."""

    def __init__(self, host: Host, *arguments: Word, env: Environment | None = None) -> None:
        self.path = host.folder / "monitor.csv"
        self.path.unlink(missing_ok=True)
        flags = ["--interval", "0.1", "--duration", "0", "--format", "json", "--output", str(self.path)]
        self.process = host.start(host.program, "monitor", *flags, *arguments, env=env)
        self.more_rows()

    def rows(self) -> list[Row]:
        return read_rows(self.path)

    def more_rows(self, count: int = 2) -> Row:
        """Waits for so many further rows, and gives the last."""
        wanted = len(self.rows()) + count
        wait_until(lambda: len(self.rows()) >= wanted, lambda: f"{wanted} rows from {self.process}")
        return self.rows()[-1]

    def row_with(self, cells: Row) -> Row:
        """Waits until the last row has these cells."""

        def last() -> Row | None:
            row = self.rows()[-1]
            return row if cells.items() <= row.items() else None

        return wait_until(last, lambda: f"{cells}, not {self.rows()[-1]}, from {self.process}")

    def stop(self) -> Any:
        """Interrupts it, and gives its summary."""
        (viewer,) = (entry for entry in self.process.tree() if entry.name == "ranktop")
        os.kill(viewer.pid, signal.SIGINT)
        assert self.process.wait() == 0, self.process
        return json.loads(self.process.stdout)
