"""Attaching to a large MPI job by ssh, against as many parallel logins that do nothing."""

from collections.abc import Iterator

from attach import by_hydra, compare, large_job
from figures import Figure
from workload import Site

FANOUT = 32


def measure(_: Site) -> Iterator[Figure]:
    with large_job(by_hydra) as lab:
        hosts = lab.on("login").write("hosts", "\n".join(lab.nodes))
        floor = ["xargs", f"--arg-file={hosts}", f"-P{FANOUT}", "-I{}", "ssh", "{}", "true"]
        yield from compare(lab, "ssh", floor, 2, f"--fanout={FANOUT}")
