"""./dev package: checks a release build, and packs it as a tarball and a wheel.

Usage: python -m shipping.package BUILD_FOLDER ARCH OUTPUT_FOLDER
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from shipping import archives, portability, project


def main(build: Path, arch: str, output: Path) -> int:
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
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
