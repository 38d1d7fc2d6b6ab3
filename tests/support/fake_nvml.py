"""A fake libnvidia-ml.so.1, built from tests/targets/fake_nvml against NVIDIA's real header.

It reads a file at each call, so a test may change the GPUs under a running ranktop. Each line is a kind and
its settings. A value with spaces goes in double quotes, and what is left out is "not supported".

    system    record=16|24|32 (the size of a process record)
    device    uuid= name= minor= bus= total= used= reserved= use= slowdown=BITS ecc_errors=
              remap=pending|failed lost=1
    instance  uuid= name= total= used=                          a MIG instance of the device above
    process   pid= memory= use= lists=compute,graphics,mps      on the device or instance above
    xid       number=                                           an event of the device above

`system` and `device` also take hang=FUNCTION and fail=FUNCTION:CODE[,FUNCTION:CODE].
tests/targets/fake_nvml/inventory.cpp lists the settings that only `probe` reads.
"""

import functools
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from support import tools
from support.host import Host
from support.needs import require, require_program

_NAME = "libnvidia-ml.so.1"


@functools.cache
def _library() -> Path:
    """Kept beside the program under test until the sources change."""
    header = next((tools.ENVIRONMENTS / "nvml").glob("targets/*/include/nvml.h"), None)
    require(header, "no nvml environment (./dev makes it with micromamba, mamba or conda)")
    assert header
    sources = sorted((tools.TARGETS / "fake_nvml").iterdir())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in [header, *sources])).hexdigest()
    library = tools.RANKTOP.parent / "fake_nvml" / f"{digest[:16]}.so"
    if not library.exists():
        library.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            compiler = require_program(os.environ.get("CXX", "g++"))
            options = ["-std=c++23", "-shared", "-fPIC", "-Wall", "-Werror", "-isystem", str(header.parent)]
            units = [str(path) for path in sources if path.suffix == ".cpp"]
            subprocess.run([compiler, *options, *units, "-o", f"{folder}/{_NAME}"], check=True)
            Path(folder, _NAME).replace(library)
    return library


class FakeNvml:
    """Programs that are started with `env` find it."""

    def __init__(self, host: Host, *lines: str) -> None:
        folder = Path(tempfile.mkdtemp(prefix="nvml", dir=host.folder))
        folder.chmod(0o755)
        (folder / _NAME).write_bytes(_library().read_bytes())
        self._file = folder / "state"
        self.env = {"LD_LIBRARY_PATH": str(folder), "FAKE_NVML": str(self._file)}
        self.set(*lines)

    def set(self, *lines: str) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_text("".join(f"{line}\n" for line in lines))
        draft.replace(self._file)
