"""Attaching to a job on many real hosts, against the same engine running `true` on all of them.

RANKTOP_BENCH_HOSTS sets the size of the lab. The job has about 1,000 sleeping ranks in any case.
"""

import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from figures import Figure, overhead
from support import tools
from support.lab import Lab, running_lab
from workload import PATIENCE_SECONDS, Command, check_snapshot, race

HOSTS = int(os.environ.get("RANKTOP_BENCH_HOSTS", "64"))
RANKS_PER_HOST = math.ceil(1000 / HOSTS)
RANKS = HOSTS * RANKS_PER_HOST


@contextmanager
def large_job(launcher: Callable[[Lab], Command]) -> Iterator[Lab]:
    with running_lab(nodes=HOSTS) as lab, lab.borrowed():
        login = lab.on("login")
        rank: Command = [tools.python(), "-S", login.targets / "deep_rank.py"]
        login.start(*launcher(lab), *rank).ready(RANKS, PATIENCE_SECONDS)
        yield lab


def by_hydra(lab: Lab) -> Command:
    hosts = ",".join(f"{node}:{RANKS_PER_HOST}" for node in lab.nodes)
    return tools.mpi("mpich").command(RANKS, "-hosts", hosts)


def compare(lab: Lab, engine: str, floor: Command, rounds: int, *options: str) -> Iterator[Figure]:
    """`jobs` stands for attaching: it ends when every agent has started, listed its ranks and exited."""
    viewers = {"shared file": lab.on("login"), "agent sent": lab.on_with_private_viewer()}
    options = (*options, "--timeout=120")  # so that a busy machine gives a figure too
    plan = [(verb, way) for verb in ("jobs", "once") for way in viewers]
    contenders: list[list[Command]] = [
        [[viewers[way].program, verb, "--format", "json", *options]] for verb, way in plan
    ]
    base, *results = race(lab.on("login"), rounds, [floor], *contenders)
    for (verb, way), result in zip(plan, results, strict=True):
        if verb == "once":
            check_snapshot(result.output, RANKS)
        elif (reached := [len(job["hosts"]) for job in json.loads(result.output)["jobs"]]) != [HOSTS]:
            raise AssertionError(f"expected one job on {HOSTS} hosts, and got {reached}")
        what, limit = (
            (f"attach to {HOSTS} hosts", 1.5) if verb == "jobs" else (f"once of {RANKS} ranks", None)
        )
        yield overhead(f"{what} by {engine}, {way}", result.seconds, f"{engine} true", base.seconds, limit)
