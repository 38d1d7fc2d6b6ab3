"""A whole `ranktop once`, from start to exit, against py-spy on each rank in turn."""

from collections.abc import Iterator

from figures import Figure, speed_up
from workload import Site, check_py_spy, check_snapshot, mpirun, race, start_job


def measure(site: Site) -> Iterator[Figure]:
    job = start_job(site, mpirun())
    once = job.ranktop("once")
    text, json, peer = race(site.host, 9, [once], [[*once, "--format", "json"]], job.py_spy_loop())
    check_snapshot(json.output)
    check_py_spy(peer.output)
    yield speed_up("cold once", text.seconds, "py-spy loop", peer.seconds, at_least=20)
    yield speed_up("cold once, as JSON", json.seconds, "py-spy loop", peer.seconds, at_least=20)
