"""Jobs made of tests/targets/placed_rank.py, whose own reports are the truth that ranktop is held to."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from support import tools
from support.host import Host, Word
from support.lab import NODES
from support.process import Process
from support.waiting import wait_until

Places = dict[int, tuple[str, int]]  # host and pid, by rank

RANK_VARIABLE = {"openmpi4": "OMPI_COMM_WORLD_RANK", "openmpi5": "OMPI_COMM_WORLD_RANK", "mpich": "PMI_RANK"}
ROUTES = {"ssh": "PMI_RANK", "srun": "SLURM_PROCID"}  # with the variable of the rank under `launcher`


def rank_command(host: Host, variable: str, *words: str) -> list[Word]:
    return [tools.python(), host.targets / "placed_rank.py", variable, *words]


def churning_command(host: Host, variable: str, lifetime: float) -> list[Word]:
    """A rank of tests/targets/churning_rank.py, below a wrapper that restarts it."""
    rank: list[Word] = [tools.python(), host.targets / "churning_rank.py", variable, str(lifetime)]
    return ["sh", "-c", 'while "$@"; do :; done', "wrapper", *rank]


def launcher(route: str, nodes: int, ranks_per_node: int = 1) -> list[Word]:
    """Puts ranks on the lab's first nodes, in a job that ranktop reaches by ssh or by srun."""
    names, size = NODES[:nodes], nodes * ranks_per_node
    if route == "srun":
        return ["srun", "-w", ",".join(names), f"--ntasks={size}", f"--ntasks-per-node={ranks_per_node}"]
    return [*tools.mpi("mpich").command(size, "-hosts", ",".join(f"{n}:{ranks_per_node}" for n in names))]


def mpi_command(host: Host, mpi: str, size: int, *options: Word, words: Iterable[str] = ()) -> list[Word]:
    return [*tools.mpi(mpi).command(size), *options, *rank_command(host, RANK_VARIABLE[mpi], *words)]


def start_mpi(host: Host, mpi: str, size: int, *options: Word, words: Iterable[str] = ()) -> Places:
    return places(host.start(*mpi_command(host, mpi, size, *options, words=words)), size)


def places(job: Process, count: int) -> Places:
    """Waits for `count` reports. A rank that reports again has restarted."""
    return _parse(job.ready(count))


def submit(host: Host, script: str, *options: Word) -> str:
    """Submits a batch script and returns the job's id."""
    path = host.write("batch.sh", f"#!/bin/bash\n{script}\n")
    return host.output("sbatch", "--parsable", *options, path)


def batch_places(host: Host, job: str, count: int) -> Places:
    output = Path(host.folder, f"slurm-{job}.out")

    def text() -> str:
        return output.read_text() if output.exists() else ""

    def reports() -> list[str]:
        found = [line.partition("ready")[2] for line in text().split("\n")[:-1] if "ready " in line]
        return found if len(found) >= count else []

    return _parse(wait_until(reports, lambda: f"{count} ranks of job {job}, which printed: {text()}"))


def found(document: Any) -> Places:
    """The ranks whose stacks a snapshot holds."""
    read = [rank for rank in document["ranks"] if rank["threads"]]
    return {rank["rank"]: (rank["host"], rank["pid"]) for rank in read}


def states(document: Any) -> list[str]:
    """Each rank's state, with "read" for any that has a stack."""
    return ["read" if rank["threads"] else rank["state"] for rank in document["ranks"]]


def _parse(reports: Iterable[str]) -> Places:
    return {int(rank): (host, int(pid)) for rank, host, pid in map(str.split, reports)}
