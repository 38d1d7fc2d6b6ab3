"""Attaching to a large MPI job through ClusterShell's gateways, against clush running nothing there."""

import math
from collections.abc import Iterator

from attach import HOSTS, by_hydra, compare, large_job
from figures import Figure
from support.gateways import route_through_gateways
from workload import Site


def measure(_: Site) -> Iterator[Figure]:
    with large_job(by_hydra) as lab:
        route_through_gateways(lab, math.ceil(HOSTS / 32))
        # As ranktop asks for; by default, gateways would hold its end back.
        floor = ["clush", "--grooming=0.0001", f"--fanout={HOSTS}", "-w", ",".join(lab.nodes), "true"]
        yield from compare(lab, "clush", floor, 2, "--clush")
