"""A cold `once` while the ranks spin in an MPI barrier, and so compete with the reader for the cores."""

from collections.abc import Iterator

from figures import Figure, speed_up
from workload import Site, check_py_spy, check_snapshot, mpirun, race, start_job


def measure(site: Site) -> Iterator[Figure]:
    job = start_job(site, mpirun(), "spin")
    ours, peer = race(site.host, 3, [job.ranktop("once", "--format", "json")], job.py_spy_loop())
    check_snapshot(ours.output)
    check_py_spy(peer.output)
    yield speed_up("cold once, spinning ranks", ours.seconds, "py-spy loop", peer.seconds, at_least=None)
