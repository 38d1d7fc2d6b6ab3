"""Memory and descriptors of `watch`, `record` and their agents, over 30 minutes or SOAK_MINUTES.

One job is reached by ssh and one by srun. Ranks, threads and children come and go, and node02 keeps failing.
The agents that are measured are those of node01, which must last throughout.
"""

import itertools
import os
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low

from figures import Figure
from support import faults, jobs, process_table
from support.lab import Lab
from support.needs import require
from support.process import Process
from support.viewers import program_of
from support.waiting import wait_until
from workload import Site

MINUTES = float(os.environ.get("SOAK_MINUTES", "30"))
ROUNDS = 30  # each has a fault, its repair, and readings
READINGS_PER_ROUND = 10
RANKS = 4
RANK_LIFETIME_SECONDS = 15
MOST_GROWTH_MEGABYTES = 1.0
MOST_GROWTH_OF_DESCRIPTORS = 0.1
FAULTS = [faults.kill_agents, faults.cut_link, faults.stop_sshd]


@dataclass
class Gauge:
    name: str
    process: process_table.Entry
    megabytes: list[float] = field(default_factory=list)
    descriptors: list[int] = field(default_factory=list)

    def read(self) -> None:
        if not self.process.alive():
            raise AssertionError(f"{self.name} ended after {len(self.megabytes)} readings")
        folder = Path(f"/proc/{self.process.pid}")
        # Pages of files come and go with the machine's other work.
        kibibytes = re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", (folder / "status").read_text())
        self.megabytes.append(sum(map(int, kibibytes)) * 1024 / 1e6)
        self.descriptors.append(len(os.listdir(folder / "fd")))

    def figures(self) -> Iterator[Figure]:
        """Compares the middle third, by when caches have filled, with the last."""
        third = len(self.megabytes) // 3
        before, after = max(self.megabytes[third:-third]), max(self.megabytes[-third:])
        target, met = f"grows < {MOST_GROWTH_MEGABYTES:g} MB", after - before < MOST_GROWTH_MEGABYTES
        yield Figure(f"{self.name}: memory", f"{before:.1f} to {after:.1f} MB", target=target, met=met)
        # An agent holds some for each thread and child that lives at the moment.
        first, last = median_low(self.descriptors[third:-third]), median_low(self.descriptors[-third:])
        target, met = (
            f"grow < {MOST_GROWTH_OF_DESCRIPTORS:.0%}",
            last < first * (1 + MOST_GROWTH_OF_DESCRIPTORS),
        )
        yield Figure(f"{self.name}: descriptors", f"{first} to {last}", target=target, met=met)


def start_viewer(lab: Lab, user: str, name: str, *arguments: str) -> tuple[Process, list[Gauge]]:
    login, earlier = lab.on("login", user), set(faults.agents(lab, "node01"))
    viewer = login.start(login.program, *arguments)
    (agent,) = wait_until(lambda: set(faults.agents(lab, "node01")) - earlier, f"the agent of {name}")
    return viewer, [Gauge(f"{name}, viewer", program_of(viewer)), Gauge(f"{name}, agent", agent)]


def run_rounds(lab: Lab, gauges: list[Gauge]) -> None:
    pause = MINUTES * 60 / ROUNDS / READINGS_PER_ROUND
    for number, fault in zip(range(ROUNDS), itertools.cycle(FAULTS)):
        # An agent that is not there cannot be killed.
        repair = fault(lab, "node02") if faults.agents(lab, "node02") else None
        for reading in range(READINGS_PER_ROUND):
            time.sleep(pause)
            if repair and reading == READINGS_PER_ROUND // 3:
                repair()
            for gauge in gauges:
                gauge.read()
        readings = " ".join(f"{gauge.megabytes[-1]:.1f}/{gauge.descriptors[-1]}" for gauge in gauges)
        print(f"  round {number + 1} of {ROUNDS}, MB/descriptors: {readings}", file=sys.stderr)


def measure(site: Site) -> Iterator[Figure]:
    require(site.lab, "the lab needs root")
    assert site.lab
    watches, gauges = [], []
    for user, (route, variable) in zip(["user1", "user2"], jobs.ROUTES.items(), strict=True):
        login = site.lab.on("login", user)
        rank = jobs.churning_command(login, variable, RANK_LIFETIME_SECONDS)
        login.start(*jobs.launcher(route, 2, RANKS // 2), *rank).ready(RANKS)
        options = ["--after", "10", "--keep-going", "--metrics", "job.prom"]
        watch, of_watch = start_viewer(site.lab, user, f"watch by {route}", "watch", *options)
        _, of_record = start_viewer(site.lab, user, f"record by {route}", "record", "--out", "job.jsonl.zst")
        watches.append(watch)
        gauges += of_watch + of_record

    run_rounds(site.lab, gauges)
    for gauge in gauges:
        yield from gauge.figures()
    alarms = [watch.stdout for watch in watches if watch.stdout]
    print(*alarms, file=sys.stderr)
    yield Figure(
        f"watches with a false alarm in {MINUTES:g} min", str(len(alarms)), target="0", met=not alarms
    )
    # Those of node02 must have come back, and none may be left over from before a fault.
    lab = site.lab
    wait_until(
        lambda: len(faults.agents(lab, "node02")) == len(gauges) // 2, "one agent per viewer on node02"
    )
