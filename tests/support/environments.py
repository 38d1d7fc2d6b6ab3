"""Made-up Python environments, libraries and hardware, for `probe` to find."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support import tools
from support.host import Host
from support.lab import Lab
from support.needs import require_program


def write_tree(root: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return root


def wheel(name: str, version: str, *lines: str, url: Mapping[str, Any] | None = None) -> dict[str, str]:
    folder = f"{name.replace('-', '_')}-{version}.dist-info"
    header = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *lines]
    origin = {f"{folder}/direct_url.json": json.dumps(url)} if url else {}
    return {f"{folder}/METADATA": "\n".join(header) + "\n\nVersion: 0 of the manual\n", **origin}


def cuda_torch(
    cuda: str = "12.4", nccl: str = "2.21.5", code: str = "raise SystemExit('imported')"
) -> dict[str, str]:
    """The files of a wheel of torch that matter, laid out as on PyPI."""
    return {
        **wheel("torch", "2.6.0", f'Requires-Dist: nvidia-nccl-cu12=={nccl}; platform_system == "Linux"'),
        "torch/__init__.py": code,
        "torch/version.py": f"__version__ = '2.6.0+cu124'\ncuda: Optional[str] = '{cuda}'\nhip = None\n",
    }


def venv(host: Host, name: str, *options: str, python: str | None = None) -> tuple[Path, Path]:
    """The interpreter and the site-packages of a new environment without pip."""
    folder = host.folder / name
    host.output(python or tools.python(), "-m", "venv", "--without-pip", *options, folder)
    return folder / "bin/python", next(folder.glob("lib/python*/site-packages"))


def compile_library(host: Host, path: Path, source: str) -> Path:
    host.output("mkdir", "-p", path.parent)
    host.run(require_program("cc"), "-shared", "-fPIC", "-xc", "-", "-o", path, stdin=source).checked()
    return path


def nccl_library(host: Host, folder: Path, version: str) -> Path:
    """It holds the texts that the real one does."""
    texts = f'"Mismatched NCCL version detected", "NCCL version %s", "NCCL version {version}+cuda12.4"'
    return compile_library(host, folder / "libnccl.so.2", f"const char* texts[] = {{{texts}}};")


def rdma_port(device: str, rate: str = "400 Gb/sec (4X NDR)", state: str = "4: ACTIVE") -> dict[str, str]:
    port = f"infiniband/{device}/ports/1"
    return {f"{port}/rate": rate + "\n", f"{port}/state": state + "\n", f"{port}/link_layer": "InfiniBand\n"}


def mount_on(lab: Lab, host: str, source: Path, target: Path | str) -> None:
    """Until the test ends, that host alone sees `source` at `target`."""
    lab.as_root(host, shlex.join(["mount", "--bind", str(source), str(target)]))
    lab.cleanup.callback(lab.as_root, host, f"umount --lazy {target}")


def differences(document: Any, who: str = "hosts") -> dict[str, list[tuple[Any, Any]]]:
    return {d["key"]: [(v["value"], v[who]) for v in d["values"]] for d in document["differences"]}


def warnings(document: Any) -> dict[str, list[str]]:
    """The hosts of each, by id."""
    return {f["id"]: f["hosts"] for f in document["findings"] if f["severity"] == "warning"}
