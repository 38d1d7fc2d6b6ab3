"""A made-up Slurm job of any size, whose srun and agents are all played by bench/simulator."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import tools
from support.host import Host, Word

RANKS_PER_HOST = 8
CHOICE = ("--slurm-job", "4242")


@dataclass(frozen=True)
class Look:
    kind: str  # search, plain or evidence
    seconds: float  # since the step began
    viewer_cpu_seconds: float  # until it was asked for
    bytes_per_host: int  # of the answers, with srun's labels


@dataclass(frozen=True)
class SimulatedJob:
    size: int
    env: dict[str, Word]  # in which ranktop finds it by CHOICE
    log: Path

    @property
    def culprit(self) -> int:
        """The rank that reads stdin, in a job that is hung."""
        return self.size * 5 // 8 + 3

    def looks(self) -> list[Look]:
        """Those that the last command has taken so far."""
        rows = [line.split() for line in self.log.read_text().splitlines()]
        return [Look(kind, float(age), float(cpu), int(sent)) for kind, age, cpu, sent in rows]


def simulate(host: Host, hosts: int, program: str, course: str, workers: int = 0) -> SimulatedJob:
    """`program` is torch or mpi. `course` is moving, hung, or for mpi deadlock."""
    folder = Path(tempfile.mkdtemp(dir=host.folder))
    folder.chmod(0o755)
    shutil.copy(tools.RANKTOP.with_name("ranktop-simulator"), folder / "srun")
    (folder / "srun").chmod(0o755)
    (folder / "squeue").symlink_to("srun")
    log = host.write(f"{folder.name}.log", "")
    settings: dict[str, Word] = {"HOSTS": hosts, "PROGRAM": program, "COURSE": course, "WORKERS": workers}
    env = {f"SIMULATE_{name}": value for name, value in (settings | {"LOG": log}).items()}
    return SimulatedJob(hosts * RANKS_PER_HOST, env | {"PATH": f"{folder}:{os.environ['PATH']}"}, log)
