"""A cold `once --native` against `py-spy dump --native` on each rank in turn."""

from collections.abc import Iterator

from figures import Figure, speed_up
from workload import RANKS, Site, check_native_snapshot, check_py_spy, mpirun, race, start_job


def measure(site: Site) -> Iterator[Figure]:
    job = start_job(site, mpirun())
    once = job.ranktop("once", "--native", "--format", "json")
    ours, peer = race(site.host, 5, [once], job.py_spy_loop("--native"))
    check_native_snapshot(ours.output, "time_sleep", RANKS)
    check_py_spy(peer.output)
    yield speed_up("cold native once", ours.seconds, "py-spy loop", peer.seconds, at_least=20)
