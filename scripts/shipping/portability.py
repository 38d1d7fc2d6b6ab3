"""Checks that a program or library will run wherever there is glibc 2.28."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

GLIBC = (2, 28)
MAX_SIZE = 10_000_000
_PARTS_OF_GLIBC = r"libc\.so\.6|libm\.so\.6|libdl\.so\.2|libpthread\.so\.0|librt\.so\.1|ld-linux-.*"
# readelf's name for the processor, the loader, and the largest page that its kernels use.
_PROCESSORS = {
    "x86_64": ("X86-64", "/lib64/ld-linux-x86-64.so.2", 4096),
    "aarch64": ("AArch64", "/lib/ld-linux-aarch64.so.1", 65536),
}


def faults_of(file: Path, arch: str, readelf: str) -> Iterator[str]:
    machine, loader, page_size = _PROCESSORS[arch]
    command = [
        readelf,
        "--wide",
        "--file-header",
        "--program-headers",
        "--dynamic",
        "--version-info",
        str(file),
    ]
    text = subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})

    if file.stat().st_size >= MAX_SIZE:
        yield f"has {file.stat().st_size:,} bytes, and the limit is {MAX_SIZE:,}"
    if not re.search(rf"Machine:.*{machine}", text):
        yield f"is not for {arch}"
    for other in set(re.findall(r"program interpreter: (.*)\]", text)) - {loader}:
        yield f"needs the loader {other}"
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", text):
        if not re.fullmatch(_PARTS_OF_GLIBC, library):
            yield f"needs {library}"
    for path in re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", text):
        yield f"looks for libraries in {path}"
    for version in sorted(set(re.findall(r"Name: (\S+)", text.partition("Version needs")[2]))):
        numbers = re.fullmatch(r"GLIBC_(\d+)\.(\d+)(?:\.\d+)?", version)
        if not numbers or (int(numbers[1]), int(numbers[2])) > GLIBC:
            yield f"needs {version}"
    if any(int(alignment, 16) < page_size for alignment in re.findall(r"(?m)^ +LOAD .* (0x\w+)$", text)):
        yield f"cannot be loaded where pages have {page_size} bytes"
    if re.search(r"GNU_STACK.* RWE ", text):
        yield "asks for an executable stack"
