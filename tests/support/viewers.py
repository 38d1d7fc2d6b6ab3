"""Commands that stay with a job, and what each says of it at the moment."""

import json
import re
import signal
from collections.abc import Callable
from typing import Any

from support import process_table
from support.host import Environment, Host, Word
from support.jobs import states
from support.process import Process
from support.terminal import Terminal
from support.waiting import wait_until


def program_of(started: Process | Terminal) -> process_table.Entry:
    """ranktop itself, below whatever took it to its host."""
    named = wait_until(lambda: [e for e in started.tree() if e.name == "ranktop"], f"ranktop in {started}")
    # Its children bear its name until they call exec.
    return next(entry for entry in named if entry.parent not in {other.pid for other in named})


def interrupt(process: Process) -> int:
    """Ends ranktop as Ctrl-C does, and gives its exit status."""
    program_of(process).signal(signal.SIGINT)
    return process.wait()


class Viewer:
    """Prints a snapshot ten times a second."""

    def __init__(self, host: Host, *arguments: Word, env: Environment | None = None) -> None:
        repeat = ["--repeat", "10000", "--refresh", "0.1", "--format", "json"]
        self.process = host.start(host.program, "once", *repeat, *arguments, env=env)

    def snapshots(self) -> list[Any]:
        return [json.loads(line) for line in self.process.wait_for_lines("schema")]

    def sees(self, what: str, condition: Callable[[Any], object]) -> Any:
        def latest() -> Any:
            document = json.loads(self.process.wait_for_lines("schema")[-1])
            return document if condition(document) else None

        return wait_until(latest, lambda: f"{what} from {self.process}")


class LastingCommands:
    """The screen, watch, record, monitor and profile, all on the user's only job."""

    def __init__(self, host: Host, size: int, *options: Word, env: Environment | None = None) -> None:
        def start(command: str) -> Process:
            return host.start(host.program, *command.split(), *options, env=env)

        self._host, self._size = host, size
        self.profile = start("profile --duration 0 --rate 10 --output job.folded --format json")
        self.screen = host.terminal(host.program, *options, env=env, columns=200)
        self.watch = start("watch --after 3 --refresh 0.5 --metrics job.prom")
        self.record = start("record --out job.jsonl.zst --refresh 0.5")
        self.monitor = start("monitor --duration 0 --interval 0.5 --output job.csv")

    def wait_for_holes(self, count: int) -> None:
        """Until each that tells as it goes has that many unreachable ranks, and has read the others."""
        wanted = sorted(["unreachable"] * count + ["read"] * (self._size - count))
        self._wait(self.watch, "job.prom", rf'state="unreachable"}} {count}\n')
        self._wait(self.monitor, "job.csv", rf",{self._size - count}\n\Z")
        self.screen.wait_for(lambda text: "wander" in text and ("cannot reach" in text) == (count > 0))
        wait_until(lambda: self._recorded_states() == wanted, lambda: f"{wanted} from {self.record}")

    def _wait(self, process: Process, name: str, pattern: str) -> None:
        path = self._host.folder / name

        def text() -> str:
            assert process.running, process
            return path.read_text() if path.exists() else ""

        wait_until(lambda: re.search(pattern, text()), lambda: f"{pattern} in:\n{text()[-2000:]}\n{process}")

    def _recorded_states(self) -> list[str]:
        assert self.record.running, self.record
        outcome = self._host.ranktop("once", "--from", "job.jsonl.zst", "--format", "json")
        return sorted(states(json.loads(outcome.stdout))) if outcome.status == 0 else []
