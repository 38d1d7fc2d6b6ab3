"""The library and the Python package, put where the lab's users can read them, and jobs that use them."""

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support import tools
from support.host import Host, Word
from support.needs import require_program

BUILD = tools.RANKTOP.parent
PACKAGE = tools.CHECKOUT / "python"

# For the package in the checkout, which then finds the build by itself.
CHECKOUT_PACKAGE: Mapping[str, Word] = {"PYTHONPATH": PACKAGE, "RANKTOP_BUILD_DIR": BUILD}


def _shared_folder(host: Host) -> Path:
    return host.program.parents[1] if host.entry else host.folder


def package(host: Host) -> Path:
    """A folder for PYTHONPATH, with the library inside the package as in a wheel."""
    site = _shared_folder(host) / "site"
    if not site.exists():
        shutil.copytree(PACKAGE / "ranktop", site / "ranktop", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(BUILD / "libranktop.so.1", site / "ranktop")
        subprocess.run(["chmod", "-R", "a+rX", site], check=True)
    return site


def library_user(host: Host) -> Path:
    """The folder of the programs of tests/targets/library_user, built against an installed library."""
    folder = _shared_folder(host) / "library"
    build, cmake = folder / "build", require_program("cmake")
    if not (build / "collectives").exists():
        commands: list[list[str | Path]] = [
            [cmake, "--install", BUILD, "--prefix", folder],
            [
                cmake,
                "-S",
                tools.TARGETS / "library_user",
                "-B",
                build,
                "-GNinja",
                f"-DCMAKE_PREFIX_PATH={folder}",
            ],
            [cmake, "--build", build],
            ["chmod", "-R", "a+rX", folder],
        ]
        for command in commands:
            subprocess.run(command, check=True)
    return build


def launch(launcher: str, hosts: Mapping[str, int]) -> list[Word]:
    """Starts so many ranks on each host, in that order. `launcher` is one of tools.MPIS, or mpich5."""
    count, slots = sum(hosts.values()), ",".join(f"{host}:{ranks}" for host, ranks in hosts.items())
    if launcher == "mpich5":
        return [tools.from_environment(launcher, "mpiexec"), "-n", count, "-hosts", slots]
    return [*tools.mpi(launcher).command(count), "-hosts" if launcher == "mpich" else "-H", slots]


def standard_abi_library() -> Path:
    return Path(tools.from_environment("mpich5", "mpiexec")).parents[1] / "lib" / "libmpi_abi.so.1"


def by_rank(output: str, key: str = "rank") -> list[Any]:
    """The lines of JSON that the ranks of a job have printed."""
    lines = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    return sorted(lines, key=lambda line: int(line[key]))
