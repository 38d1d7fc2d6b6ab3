"""The live screen on 100,000 simulated ranks, and on a tenth of them. SCALE_HOSTS sets another size.

A refresh is timed as the viewer's CPU time from one request to the next, which leaves out none of its work.
"""

import itertools
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from figures import Figure, amount, milliseconds, overhead
from keyboard import Keyboard
from subjects.footprint import peak_megabytes
from support.host import Host
from support.simulated import CHOICE, RANKS_PER_HOST, SimulatedJob, simulate
from workload import Site

HOSTS = int(os.environ.get("SCALE_HOSTS", "12500"))
SLOWNESS = max(HOSTS / 12_500, 1)  # by which a larger job is given longer
REFRESH_SECONDS = 1
STEADY_SECONDS = 8 * SLOWNESS  # holds a window, its verdict, and plain looks
KEY_SECONDS = 3 * SLOWNESS
JUDGE_NOW = " "
MOVES = ["j", "j", "l", "k", "h", "o", "t", "j", "d", "t", "d", "w", "w", "i", "i", "f", "f"]
VIEWS = {"1": "groups", "2": "tree", "3": "ranks", "4": "usage"}


@dataclass
class Run:
    first_verdict: float = 0
    refreshes: list[float] = field(default_factory=list)
    plain_refreshes: list[float] = field(default_factory=list)
    plain_bytes: int = 0
    evidence_bytes: int = 0
    megabytes: float = 0
    keys: dict[str, list[float]] = field(default_factory=dict)
    megabytes_with_usage: float = 0


def check_verdict(screen: Keyboard, job: SimulatedJob, course: str) -> None:
    screen.wait_for("HUNG" if course == "hung" else "HEALTHY", 120 * SLOWNESS)
    screen.wait_for(f"rank {job.culprit} (" if course == "hung" else "no rank holds up the others", 5)


def time_keys(screen: Keyboard, view: str) -> list[float]:
    """A verdict is asked for first, so that keys fall into every part of the dearest refreshes too."""
    times = [screen.answer_time(view + JUDGE_NOW)]
    end = time.monotonic() + KEY_SECONDS
    while time.monotonic() < end:
        for key in MOVES:
            screen.read(0.03)
            times.append(screen.answer_time(key))
    return times


def observe(host: Host, hosts: int, program: str, course: str, with_keys: bool) -> Run:
    job, run, start = simulate(host, hosts, program, course), Run(), time.monotonic()
    with closing(
        Keyboard(host, host.program, *CHOICE, "--timeout", int(30 * SLOWNESS), env=job.env)
    ) as screen:
        check_verdict(screen, job, course)
        run.first_verdict = time.monotonic() - start
        (viewer,) = (entry.pid for entry in screen.tree() if entry.name == "ranktop")

        warm = len(job.looks())
        screen.send(JUDGE_NOW)
        screen.read(STEADY_SECONDS)
        while [look.kind for look in job.looks()[-3:]] != ["plain"] * 3:
            screen.read(0.5)
        looks = job.looks()[warm:]
        for look, following in itertools.pairwise(looks):
            run.refreshes.append(following.viewer_cpu_seconds - look.viewer_cpu_seconds)
            run.plain_refreshes += run.refreshes[-1:] if look.kind == "plain" else []
        run.plain_bytes = max(look.bytes_per_host for look in looks if look.kind == "plain")
        run.evidence_bytes = max(look.bytes_per_host for look in looks if look.kind == "evidence")
        check_verdict(screen, job, course)

        for view, name in VIEWS.items():
            run.megabytes = peak_megabytes(viewer)
            if with_keys:
                run.keys[name] = time_keys(screen, view)
        run.megabytes_with_usage = peak_megabytes(viewer)
    return run


def figures_of(name: str, run: Run, is_unchanged: bool) -> Iterator[Figure]:
    yield Figure(f"{name}: from the start to the first verdict", f"{run.first_verdict:.1f} s")
    yield Figure(f"{name}: plain refresh", milliseconds(statistics.median(run.plain_refreshes)))
    yield amount(f"{name}: dearest refresh, with the verdict", max(run.refreshes), "s", under=REFRESH_SECONDS)
    yield amount(f"{name}: peak memory", run.megabytes, "MB", under=500)
    if is_unchanged:
        yield amount(f"{name}: from an unchanged host", run.plain_bytes, "bytes", under=200)
    yield Figure(
        f"{name}: from a host, plain and with evidence", f"{run.plain_bytes} and {run.evidence_bytes} bytes"
    )
    for view, times in run.keys.items():
        median = milliseconds(statistics.median(times))
        label = f"{name}: slowest of {len(times)} keys, {view} view (median {median})"
        yield amount(label, max(times) * 1000, "ms", under=100)
    if run.keys:
        yield amount(f"{name}: peak memory with the usage table", run.megabytes_with_usage, "MB", under=500)


def measure(site: Site) -> Iterator[Figure]:
    for program, course in itertools.product(("torch", "mpi"), ("hung", "moving")):
        name, in_depth = f"{HOSTS * RANKS_PER_HOST:,} ranks, {program}, {course}", program == "torch"
        run = observe(site.host, HOSTS, program, course, with_keys=in_depth)
        yield from figures_of(name, run, is_unchanged=course == "hung")
        if in_depth:
            tenth = observe(site.host, HOSTS // 10, program, course, with_keys=False)
            yield overhead(
                f"{name}: dearest refresh", max(run.refreshes), "a tenth", max(tenth.refreshes), at_most=12
            )
            plain, small = (statistics.median(one.plain_refreshes) for one in (run, tenth))
            yield overhead(f"{name}: plain refresh", plain, "a tenth", small, at_most=12)
