"""A cold `once --native` while the ranks spin in an MPI barrier, so that each must be stopped."""

from collections.abc import Iterator

from figures import Figure, speed_up
from workload import RANKS, SAMPLED_RANKS, Site, check_native_snapshot, mpirun, race, start_job


def measure(site: Site) -> Iterator[Figure]:
    job = start_job(site, mpirun(), "spin")
    once = job.ranktop("once", "--native", "--format", "json")
    ours, peer = race(site.host, 3, [once], job.py_spy_loop("--native")[-SAMPLED_RANKS:])
    check_native_snapshot(ours.output, "MPI_Barrier", RANKS - 1)
    loop = f"py-spy on {SAMPLED_RANKS} ranks, scaled"
    scaled = peer.seconds * RANKS / SAMPLED_RANKS
    yield speed_up("cold native once, spinning ranks", ours.seconds, loop, scaled, at_least=None)
