"""The job that is measured, and the race between commands that look at it."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support import tools
from support.host import Host, Word
from support.lab import Lab

RANKS = 64
FRAMES = 40  # of tests/targets/deep_rank.py
SAMPLED_RANKS = 4  # on which a peer is timed where all would take minutes
PATIENCE_SECONDS = 1800

Command = Sequence[Word]


@dataclass(frozen=True)
class Site:
    """Where a subject runs: the lab's login host for root, and this machine for anyone else."""

    host: Host
    lab: Lab | None


@dataclass(frozen=True)
class Job:
    host: Host
    pids: list[str]
    choice: list[Word]  # the arguments that choose it: none in the lab, where it is the only job

    def ranktop(self, *arguments: Word) -> Command:
        return [self.host.program, *arguments, *self.choice]

    def py_spy_loop(self, *options: str) -> list[Command]:
        return [[tools.py_spy(), "dump", *options, "--pid", pid] for pid in self.pids]


@dataclass(frozen=True)
class Result:
    seconds: float  # the median of the rounds
    output: str


def start_job(site: Site, launcher: Command, *arguments: str) -> Job:
    rank: Command = [tools.mpi("openmpi5").python, site.host.targets / "deep_rank.py", *arguments]
    process = site.host.start(*launcher, *rank)
    return Job(site.host, process.ready(RANKS, PATIENCE_SECONDS), [] if site.lab else ["--pid", process.pid])


def mpirun(*options: str) -> Command:
    return tools.mpi("openmpi5").command(RANKS, *options)


def race(host: Host, rounds: int, *contenders: Sequence[Command]) -> list[Result]:
    """Runs the contenders interleaved, so that a change in the machine's load falls on all alike."""
    plan = {
        "rounds": rounds,
        "contenders": [[list(map(str, c)) for c in commands] for commands in contenders],
    }
    stopwatch = host.write("stopwatch.py", Path(__file__).with_name("stopwatch.py").read_text())
    outcome = host.run(tools.python(), stopwatch, stdin=json.dumps(plan), timeout=PATIENCE_SECONDS).checked()
    return [Result(statistics.median(seconds), output) for seconds, output in json.loads(outcome.stdout)]


def check_snapshot(document: str, count: int = RANKS) -> None:
    """A time counts only if all was read."""
    ranks = json.loads(document)["ranks"]
    depths = [len(thread["frames"]) for rank in ranks for thread in rank["threads"] if thread["main"]]
    if depths != [FRAMES] * count:
        raise AssertionError(f"expected {count} stacks of {FRAMES} frames, and got these depths: {depths}")


def check_native_snapshot(document: str, function: str, count: int) -> None:
    """A time counts only if every stack is whole, and `count` main threads are in the function."""
    threads = [thread for rank in json.loads(document)["ranks"] for thread in rank["threads"]]
    if gaps := {thread["gap"] for thread in threads} - {None}:
        raise AssertionError(f"some stacks are partial: {gaps}")
    stacks = [[frame["function"] for frame in thread["frames"]] for thread in threads if thread["main"]]
    if (found := sum(function in stack for stack in stacks)) != count:
        raise AssertionError(f"expected {count} ranks in {function}, and found {found}")


def check_py_spy(output: str) -> None:
    if (count := output.count("<module> (deep_rank.py")) != RANKS:
        raise AssertionError(f"py-spy read {count} of {RANKS} stacks")
