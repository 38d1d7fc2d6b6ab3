"""A whole `once` of a job on two other hosts, against one login that does nothing."""

from collections.abc import Iterator

from figures import Figure, overhead
from support.needs import require
from workload import RANKS, Site, check_snapshot, mpirun, race, start_job


def measure(site: Site) -> Iterator[Figure]:
    require(site.lab, "the lab needs root")
    job = start_job(site, mpirun("-H", f"node01:{RANKS // 2},node02:{RANKS // 2}"))
    once, login = [job.ranktop("once", "--format", "json")], [["ssh", "node01", "true"]]
    for name, rounds in (("first contact", 1), ("later", 9)):
        ours, floor = race(site.host, rounds, once, login)
        check_snapshot(ours.output)
        yield overhead(f"once over ssh, {name}", ours.seconds, "ssh HOST true", floor.seconds, at_most=2.5)
