"""Writes tarballs and wheels whose bytes depend only on the files in them."""

from __future__ import annotations

import base64
import gzip
import hashlib
import io
import stat
import tarfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path

from shipping import project


def files_below(folder: Path) -> list[Path]:
    """Relative to it, and without Python's caches."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    return sorted(path for path in paths if "__pycache__" not in path.parts)


def write_tarball(target: Path, root: Path, paths: Iterable[Path], made: dict[str, bytes]) -> Path:
    """Holds those paths below `root`, and the files `made`, in a folder that is named like the target."""
    top = target.name.removesuffix(".tar.gz")
    seconds = project.timestamp()

    def neutral(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.mode = 0o755 if entry.mode & stat.S_IXUSR else 0o644
        entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", seconds
        return entry

    with gzip.GzipFile(target, "wb", mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for member in sorted({part for path in paths for part in (path, *path.parents)}):
            archive.add(root / member, str(top / member), recursive=False, filter=neutral)
        for name, content in made.items():
            entry = neutral(tarfile.TarInfo(f"{top}/{name}"))
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return target


def write_wheel(folder: Path, installed: Path, platform: str) -> Path:
    """Holds the Python package, and of what CMake has `installed`, all that is of use without a compiler."""
    name, tag = f"ranktop-{project.version()}", f"py3-none-{platform}"
    package = project.CHECKOUT / "python/ranktop"
    program = f"{name}.data/scripts/ranktop"
    library = "ranktop/libranktop.so.1"
    sources = {f"ranktop/{path}": package / path for path in files_below(package)}
    sources[library] = next(installed.glob("lib*/libranktop.so.1"))
    sources[program] = installed / "bin/ranktop"
    for path in files_below(installed / "share"):
        sources[f"{name}.data/data/share/{path}"] = installed / "share" / path
    sources[f"{name}.dist-info/LICENSES.txt"] = installed / "share/doc/ranktop/LICENSES.txt"

    contents = {path: source.read_bytes() for path, source in sources.items()}
    contents[f"{name}.dist-info/METADATA"] = project.metadata()
    contents[f"{name}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: ranktop\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = f"{name}.dist-info/RECORD"
    rows = [f"{path},sha256={_digest(content)},{len(content)}\n" for path, content in contents.items()]
    contents[record] = "".join([*rows, f"{record},,\n"]).encode()

    target = folder / f"{name}-{tag}.whl"
    moment = time.gmtime(project.timestamp())[:6]
    with zipfile.ZipFile(target, "w") as archive:
        for member, content in contents.items():
            entry = zipfile.ZipInfo(member, moment)
            entry.external_attr = (stat.S_IFREG | (0o755 if member in (program, library) else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
