"""`profile` of one thread that computes under 40 frames: its highest rate, its exactness, and its cost."""

import json
import os
import signal
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figures import Figure
from subjects.footprint import peak_megabytes
from support import tools
from support.host import Host, Word
from support.process import Process
from support.profiles import impossible_chains, read_folded
from workload import Site

PYTHON = "3.12"
HIGHEST = 100_000
ROUNDS = 3
SECONDS = 1.5
START_SECONDS = 0.3  # in which either profiler gets going


@dataclass(frozen=True)
class Run:
    rate: float
    stopped: float  # the part of its time in which the target neither ran nor waited for a CPU
    delayed: float  # that in which it did not run
    turns: float  # on a CPU, a second


def start_target(host: Host, script: str, *words: str) -> tuple[Process, str]:
    """With its pid as its host sees it."""
    target = host.start(
        "sh", "-c", 'echo "pid $$"; exec "$@"', "sh", tools.python(PYTHON), host.targets / script, *words
    )
    target.ready()
    return target, target.stdout.split()[1]


def pid_named(process: Process, name: str) -> int:
    return next(entry.pid for entry in process.tree() if entry.name.startswith(name))


def clocks(target: Process) -> list[float]:
    known = target.stdout.count("clocks")
    os.kill(pid_named(target, "python"), signal.SIGUSR1)
    return list(map(float, target.wait_for_lines("clocks", known + 1)[-1].split()[1:]))


def ours(host: Host, pid: str, rate: int, seconds: float = 0) -> list[Word]:
    options: list[Word] = ["--rate", rate, "--duration", str(seconds), "--format", "json"]
    return [host.program, "profile", "--pid", pid, "--output", "out.folded", *options]


def peer(pid: str, rate: int, *options: str) -> list[Word]:
    return [tools.py_spy(), "record", "-p", pid, "-r", rate, "-f", "raw", "-o", "out.folded", *options]


def interrupt(profiler: Process, command: list[Word]) -> None:
    """py-spy's own --duration counts samples, not seconds, so both are ended as by Ctrl-C."""
    name = Path(str(command[0])).name
    os.kill(next(entry.pid for entry in profiler.tree() if entry.name == name), signal.SIGINT)
    if profiler.wait() != 0:
        raise AssertionError(f"the profiler failed: {profiler}")


def run(host: Host, target: Process, command: list[Word]) -> Run:
    """The rate is over the profiler's whole life, for both alike."""
    began = time.monotonic()
    profiler = host.start(*command)
    time.sleep(START_SECONDS)
    before = clocks(target)
    time.sleep(SECONDS - START_SECONDS)
    wall, cpu, waited, turns = (end - start for start, end in zip(before, clocks(target), strict=True))
    seconds = time.monotonic() - began
    interrupt(profiler, command)
    whole = sum(count for stack, count in read_folded(host.folder / "out.folded").items() if len(stack) == 40)
    return Run(whole / seconds, max(1 - (cpu + waited) / wall, 0), 1 - cpu / wall, turns / wall)


def rounds(host: Host, target: Process, *commands: list[Word]) -> list[Run]:
    """The medians of each command."""
    laps = [[run(host, target, command) for command in commands] for _ in range(ROUNDS)]
    return [
        Run(*map(statistics.median, zip(*(vars(lap).values() for lap in runs), strict=True)))
        for runs in zip(*laps, strict=True)
    ]


def speed(host: Host) -> Iterator[Figure]:
    target, pid = start_target(host, "deep_spinner.py")
    fast, *peers = rounds(
        host, target, ours(host, pid, HIGHEST), peer(pid, HIGHEST), peer(pid, HIGHEST, "--nonblocking")
    )
    # A sample counts only if the target ran since the one before.
    rate, peer_rate = min(fast.rate, fast.turns), max(one.rate for one in peers)
    ratio = rate / peer_rate
    yield Figure(
        "highest rate", f"{rate:.0f}/s", f"{peer_rate:.0f}/s  py-spy", f"{ratio:.1f}x", ">= 8x", ratio >= 8
    )

    usual, other = rounds(host, target, ours(host, pid, 100), peer(pid, 100))
    part = usual.stopped / other.stopped
    yield Figure(
        "target stopped at 100 Hz",
        f"{usual.stopped:.3%}",
        f"{other.stopped:.3%}  py-spy",
        f"{part:.3f}x",
        "< 1/7",
        part < 1 / 7,
    )
    part = usual.delayed / other.delayed
    yield Figure(
        "target off its CPU at 100 Hz", f"{usual.delayed:.2%}", f"{other.delayed:.2%}  py-spy", f"{part:.3f}x"
    )
    summary = json.loads(host.output(*ours(host, pid, 100, 2)))
    yield Figure(
        "missed samples at 100 Hz", f"{summary['missed']} of {summary['samples'] + summary['missed']}"
    )
    target.kill()


def exactness_and_memory(host: Host) -> Iterator[Figure]:
    _, pid = start_target(host, "two_chains.py", "hold")
    command = peer(pid, HIGHEST, "--nonblocking")
    profiler = host.start(*command)
    time.sleep(1)
    interrupt(profiler, command)
    counts = read_folded(host.folder / "out.folded")
    peer_text = f"{impossible_chains(counts).total() / counts.total():.0%}  py-spy --nonblocking"

    command = ours(host, pid, HIGHEST)
    profiler = host.start(*command)
    peaks = []
    for seconds in (1.5, 6):
        time.sleep(seconds)
        peaks.append(
            sum(peak_megabytes(entry.pid) for entry in profiler.tree() if entry.name.startswith("ranktop"))
        )
    interrupt(profiler, command)
    counts = read_folded(host.folder / "out.folded")
    wrong = impossible_chains(counts).total()
    yield Figure(
        "impossible stacks", f"{wrong} of {counts.total()}", peer_text, "", "0", wrong == 0 < len(counts)
    )
    growth = peaks[1] / peaks[0]
    yield Figure(
        "memory after 5 times the samples",
        f"{peaks[1]:.1f} MB",
        f"{peaks[0]:.1f} MB  before",
        f"{growth:.2f}x",
        "< 1.1x",
        growth < 1.1,
    )


def measure(site: Site) -> Iterator[Figure]:
    yield from speed(site.host)
    yield from exactness_and_memory(site.host)
