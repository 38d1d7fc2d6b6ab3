"""CPU and peak memory of a live screen that is left alone at the default refresh."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, amount
from workload import RANKS, Site, mpirun, start_job

WATCH_SECONDS = 40  # long enough to hold a look that confirms the verdict


def cpu_seconds(pid: int) -> float:
    """From the clock that clock_getcpuclockid names, which is far finer than the ticks in /proc."""
    return time.clock_gettime((~pid << 3) | 2)


def peak_megabytes(pid: int) -> float:
    kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    return int(kibibytes) * 1024 / 1e6


def measure(site: Site) -> Iterator[Figure]:
    job = start_job(site, mpirun())
    terminal = site.host.terminal(*job.ranktop())
    terminal.wait_for(lambda screen: f"0-{RANKS - 1}" in screen and "descend" in screen)
    (viewer,) = (entry.pid for entry in terminal.tree() if entry.name == "ranktop")
    (agent,) = (entry.pid for entry in terminal.tree() if entry.name == "ranktop-agent")
    terminal.wait_for("HUNG")
    yield amount("CPU until the first verdict, agent", cpu_seconds(agent), "s", under=1)

    before = {pid: cpu_seconds(pid) for pid in (viewer, agent)}
    time.sleep(WATCH_SECONDS)
    percent = {pid: 100 * (cpu_seconds(pid) - used) / WATCH_SECONDS for pid, used in before.items()}

    yield amount("peak memory, agent", peak_megabytes(agent), "MB", under=30)
    yield amount("peak memory, viewer", peak_megabytes(viewer), "MB", under=50)
    yield amount("idle screen's CPU, agent", percent[agent], "%", under=1)
    yield amount("idle screen's CPU, viewer", percent[viewer], "%", under=1)
    yield amount("idle screen's CPU, both", sum(percent.values()), "%", under=1)
