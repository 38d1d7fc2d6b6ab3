"""The CPU time of a cluster screen for each refresh of 5,000 real jobs, against plain squeue's for them."""

import re
from collections.abc import Iterator

from figures import Figure, overhead
from subjects.footprint import cpu_seconds
from support.clusters import hold
from support.needs import require
from support.waiting import wait_until
from workload import Site

JOBS = 5_000
RUNNING = 16
ROUNDS = 10


def measure(site: Site) -> Iterator[Figure]:
    require(site.lab, "the lab needs root")
    host = site.host
    for _ in range(RUNNING):
        hold(host, "--gpus=1")
    # Setting a name splits an array into one record for each task, far faster than single submissions.
    for size in [1000] * (JOBS // 1000 - 1) + [1000 - RUNNING]:
        array = hold(host, "--hold", "--gpus=1", f"--array=1-{size}", state="PENDING")
        host.output("scontrol", "update", f"job={array}_[1-{size - 1}]", "name=split")

    terminal = host.terminal(host.program, "cluster", "--refresh", "0.5", "--unfold", "--debug", "log")
    terminal.wait_for(f"{JOBS - RUNNING} pending")
    (viewer,) = (entry.pid for entry in terminal.tree() if entry.name == "ranktop")

    def refreshes() -> int:
        return (host.folder / "log").read_text().count(f"and {JOBS} jobs")

    def cpu_after(count: int) -> float:
        wait_until(lambda: refreshes() >= count, f"{count} refreshes of {JOBS} jobs")
        return cpu_seconds(viewer)

    first = refreshes() + 1
    before = cpu_after(first)
    ours = (cpu_after(first + ROUNDS) - before) / ROUNDS
    terminal.press("q")

    script = f"TIMEFORMAT='%U %S'; time for i in $(seq {ROUNDS}); do squeue >/dev/null; done"
    theirs = sum(map(float, re.findall(r"[\d.]+", host.run("bash", "-c", script).checked().stderr))) / ROUNDS
    yield overhead("CPU of a refresh, 5,000 jobs", ours, "squeue's", theirs, at_most=1)
