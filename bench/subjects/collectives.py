"""The C++ library's collectives, against the same calls of MPI in the same job of two ranks on one host."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from figures import Figure, overhead
from support import dist, tools
from support.needs import require_program
from workload import Site


def measure(site: Site) -> Iterator[Figure]:
    host, mpi = site.host, tools.mpi("openmpi4")
    shutil.copytree(tools.CHECKOUT / "src/dist/include", host.folder / "include")
    shutil.copy(dist.BUILD / "libranktop.so.1", host.folder)
    options = ["-O2", "-std=c++17", "-DOMPI_SKIP_MPICXX", "-Iinclude", "-Wl,-rpath,$ORIGIN"]
    host.output(
        require_program("mpicxx.openmpi"), *options, host.targets / "collective_race.cpp", "libranktop.so.1"
    )
    # Ranks that spin on one CPU would time the scheduler.
    mpirun = [
        mpi.launcher[0],
        "--allow-run-as-root",
        "--use-hwthread-cpus",
        "--bind-to",
        "hwthread",
        "-n",
        "2",
    ]
    for line in host.output(*mpirun, "./a.out").splitlines():
        name, *times = line.split("\t")
        ours, direct = map(float, times)
        figure = overhead(name, ours, "MPI", direct, at_most=1.1)
        yield replace(figure, value=f"{ours * 1e6:.3f} us", peer=f"{direct * 1e6:.3f} us  MPI directly")
