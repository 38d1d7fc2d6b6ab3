"""What `watch` costs a host with 8 ranks, viewer and agent together, at its default settings."""

import time
from collections.abc import Iterator

from figures import Figure, amount
from subjects.footprint import cpu_seconds
from support import tools
from support.waiting import wait_until
from workload import Site

RANKS = 8
WATCH_SECONDS = 30


def measure(site: Site) -> Iterator[Figure]:
    mpi, metrics = tools.mpi("openmpi5"), site.host.folder / "job.prom"
    job = site.host.start(*mpi.command(RANKS, mpi.python, site.host.targets / "stalling_rank.py"))
    job.ready(RANKS)
    choice = [] if site.lab else ["--pid", str(job.pid)]
    watch = site.host.start(site.host.program, "watch", "--metrics", metrics, *choice)
    wait_until(lambda: metrics.exists() and "ranktop_ranks" in metrics.read_text(), "the first look")
    pids = [entry.pid for entry in watch.tree() if entry.name.startswith("ranktop")]

    before = sum(map(cpu_seconds, pids))
    time.sleep(WATCH_SECONDS)
    percent = 100 * (sum(map(cpu_seconds, pids)) - before) / WATCH_SECONDS
    if len(pids) != 2 or 'verdict="healthy"} 1' not in metrics.read_text():
        raise AssertionError(f"watch ran as {pids}, and wrote:\n{metrics.read_text()}")
    yield amount(f"watch's CPU, {RANKS} working ranks", percent, "%", under=0.5)
