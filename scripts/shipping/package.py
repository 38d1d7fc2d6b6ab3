"""./dev package: checks a release build, and packs it as a tarball and a wheel.

Usage: python -m shipping.package BUILD_FOLDER ARCH OUTPUT_FOLDER [EMULATOR...]
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from shipping import archives, portability, project


def faults_in_a_trial(program: Sequence[str]) -> Iterator[str]:
    """For another processor, nothing else runs the whole program."""
    recording = str(project.CHECKOUT / "tests/recordings/version-1.jsonl.zst")
    for words, expected in (
        (["--version"], project.version()),
        (["--help"], "--slurm-job"),
        (["once", "--from", recording, "--format", "json"], '"frames"'),
        (["summarize", recording, "--format", "json"], '"event_count"'),
    ):
        run = subprocess.run([*program, *words], capture_output=True, text=True, timeout=120)
        if run.returncode != 0 or expected not in run.stdout:
            yield f"dev: ranktop {words[0]} does not work: status {run.returncode} {run.stderr.strip()}"


def main(build: Path, arch: str, output: Path, emulator: Sequence[str]) -> int:
    readelf = re.findall(r"(?m)^CMAKE_READELF:\w+=(.*)", (build / "CMakeCache.txt").read_text())[0]
    with tempfile.TemporaryDirectory(prefix="ranktop-package-") as folder:
        installed = Path(folder)
        install = ["cmake", "--install", str(build), "--strip", "--prefix", folder]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)

        inside_the_program = [build / "src/ranktop-agent", build / "src/ranktop-shim.so"]
        faults = [
            f"dev: {file.name} {fault}"
            for file in (installed / "bin/ranktop", installed / "lib/libranktop.so.1", *inside_the_program)
            for fault in portability.faults_of(file, arch, readelf)
        ]
        faults += faults_in_a_trial([*emulator, str(installed / "bin/ranktop")])
        if faults:
            print(
                *faults,
                "dev: so it would not run on every cluster, and was not packed",
                sep="\n",
                file=sys.stderr,
            )
            return 1

        output.mkdir(exist_ok=True)
        tarball = output / f"ranktop-{project.version()}-linux-{arch}.tar.gz"
        readme = {"README.md": (project.CHECKOUT / "README.md").read_bytes()}
        print(archives.write_tarball(tarball, installed, archives.files_below(installed), readme))
        print(archives.write_wheel(output, installed, "manylinux_{}_{}_{}".format(*portability.GLIBC, arch)))
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), sys.argv[4:]))
