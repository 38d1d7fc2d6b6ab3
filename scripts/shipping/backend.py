"""The build back end (PEP 517) with which pip builds a wheel from source, without a package index."""

from __future__ import annotations

import platform
import subprocess
import tempfile
from pathlib import Path

from shipping import archives, project

_SOURCE_FILES = ("CMakeLists.txt", "LICENSE", "README.md", "dev", "pyproject.toml")
_SOURCE_FOLDERS = ("bench", "cmake", "docs", "python", "scripts", "src", "tests")


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    """Spares pip a first build just to learn the version."""
    folder = Path(metadata_directory, f"ranktop-{project.version()}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_bytes(project.metadata())
    return folder.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    # The script would say so too, but another system may be unable to run it.
    if platform.system() != "Linux":
        raise SystemExit(
            f"ranktop runs only on Linux, and this is {platform.system()}. "
            "Install it on the cluster, and run it there through ssh."
        )
    with tempfile.TemporaryDirectory(prefix="ranktop-wheel-") as installed:
        script = project.CHECKOUT / "scripts/install_for_pip.sh"
        if status := subprocess.run(["bash", script, installed], stdin=subprocess.DEVNULL).returncode:
            raise SystemExit(status)
        return archives.write_wheel(
            Path(wheel_directory), Path(installed), f"linux_{platform.machine()}"
        ).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    paths = [Path(name) for name in _SOURCE_FILES]
    for folder in _SOURCE_FOLDERS:
        paths += [folder / path for path in archives.files_below(project.CHECKOUT / folder)]
    target = Path(sdist_directory, f"ranktop-{project.version()}.tar.gz")
    return archives.write_tarball(target, project.CHECKOUT, paths, {"PKG-INFO": project.metadata()}).name
