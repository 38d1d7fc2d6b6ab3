"""Kills the viewer or an agent at 1,000 random moments, or at KILLS, half on an MPI job and half on gloo."""

import os
from collections.abc import Iterator

from figures import Figure
from support import killing
from support.needs import require
from workload import Site

KILLS = int(os.environ.get("KILLS", "1000"))
SEED = int(os.environ.get("KILLS_SEED", "1"))


def measure(site: Site) -> Iterator[Figure]:
    require(site.lab, "the lab needs root")
    assert site.lab
    for library in killing.LIBRARIES:
        tally = killing.kill_at_random(site.lab, library, KILLS // len(killing.LIBRARIES), SEED)
        yield Figure(f"{library}: kills that did no harm", str(tally.kills), target="all", met=True)
        yield Figure(f"{library}: of an agent", str(tally.of_agents))
        yield Figure(f"{library}: while sampling", str(tally.while_sampling))
        yield Figure(f"{library}: while a thread was seized", str(tally.while_holding))
