"""One more snapshot from an attached viewer, seen from outside: sampling, transport and writing JSON."""

from collections.abc import Iterator

from figures import Figure, speed_up
from workload import Site, check_py_spy, check_snapshot, mpirun, race, start_job

REFRESHES = 100


def measure(site: Site) -> Iterator[Figure]:
    job = start_job(site, mpirun())
    repeat = [*job.ranktop("once", "--refresh", 0, "--format", "json"), "--repeat"]
    first, many, peer = race(site.host, 5, [[*repeat, 1]], [[*repeat, 1 + REFRESHES]], job.py_spy_loop())
    snapshots = many.output.splitlines()
    assert len(snapshots) == 1 + REFRESHES
    for snapshot in snapshots:
        check_snapshot(snapshot)
    check_py_spy(peer.output)
    seconds = (many.seconds - first.seconds) / REFRESHES
    yield speed_up("warm refresh", seconds, "py-spy loop", peer.seconds, at_least=100)
