"""Where the program under test, the interpreters, the launchers and the peers are."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from support.needs import require, require_program

CHECKOUT = Path(__file__).resolve().parents[2]
TARGETS = CHECKOUT / "tests" / "targets"
RANKTOP = Path(os.environ.get("RANKTOP", CHECKOUT / "build" / "ranktop")).resolve()

# Root's environments lie outside the checkout, where the lab's ordinary users can read them.
_DEFAULT_CACHE = "/var/cache/ranktop-dev" if os.geteuid() == 0 else CHECKOUT / ".dev"
ENVIRONMENTS = Path(os.environ.get("RANKTOP_DEV_CACHE", _DEFAULT_CACHE)).resolve() / "envs"

# From "3.6" on; a final "t" marks a free-threaded build.
PYTHONS: list[str] = re.findall(r"(?m)^python(\S+)", (CHECKOUT / "scripts/environments.txt").read_text())
MPIS = ["openmpi4", "openmpi5", "mpich"]


def from_environment(environment: str, program: str) -> str:
    """A program in one of the conda-forge environments that ./dev makes."""
    path = ENVIRONMENTS / environment / "bin" / program
    require(path.exists(), f"no {environment} environment (./dev makes it with micromamba, mamba or conda)")
    return str(path)


def python(version: str | None = None) -> str:
    """The interpreter of one of PYTHONS; with no version, one that every user of this machine can run."""
    if version is not None:
        return from_environment(f"python{version}", "python")
    return "/usr/bin/python3" if Path("/usr/bin/python3").exists() else sys.executable


def torch_python() -> str:
    return from_environment("torch", "python")


def torchrun() -> str:
    return from_environment("torch", "torchrun")


def py_spy() -> str:
    return from_environment("py-spy", "py-spy")


@dataclass(frozen=True)
class Mpi:
    launcher: tuple[str, ...]  # with the options that a small, shared machine calls for
    python: str  # has mpi4py, except with MPICH
    compiler: str

    def command(self, ranks: int, *arguments: str | Path) -> list[str | Path]:
        return [*self.launcher, "-n", str(ranks), *arguments]


def mpi(name: str) -> Mpi:
    """One of MPIS."""
    options = ("--allow-run-as-root", "--oversubscribe", "--bind-to", "none")
    match name:
        case "openmpi4":
            return Mpi((require_program("mpirun.openmpi"), *options), "/usr/bin/python3", "mpicc.openmpi")
        case "openmpi5":
            mpirun, interpreter, mpicc = (from_environment(name, p) for p in ("mpirun", "python", "mpicc"))
            return Mpi((mpirun, *options), interpreter, mpicc)
        case "mpich":
            return Mpi((require_program("mpiexec.hydra"),), python(), "mpicc.mpich")
    raise ValueError(f"{name} is none of {MPIS}")
