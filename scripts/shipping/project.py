"""What a package says about ranktop."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
_EARLIEST_IN_A_ZIP = 315532800


def version() -> str:
    found = re.search(r"project\(ranktop VERSION (\S+)", (CHECKOUT / "CMakeLists.txt").read_text("utf-8"))
    assert found
    return found[1]


def metadata() -> bytes:
    fields = [
        "Metadata-Version: 2.1",
        "Name: ranktop",
        f"Version: {version()}",
        "Summary: top for distributed jobs: the live stack of every rank, and which one holds up the rest",
        "License: MIT",
        "Classifier: License :: OSI Approved :: MIT License",
        "Classifier: Operating System :: POSIX :: Linux",
        "Classifier: Topic :: System :: Distributed Computing",
        "Requires-Python: >=3.9",
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*fields, "", ""]).encode() + (CHECKOUT / "README.md").read_bytes()


def timestamp() -> int:
    """The time that all packed files bear, so that packing one commit twice gives the same bytes."""
    seconds = os.environ.get("SOURCE_DATE_EPOCH", "")
    if not seconds.isdigit():
        command = ["git", "-C", str(CHECKOUT), "log", "-1", "--no-show-signature", "--format=%ct"]
        try:
            seconds = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)
        except (OSError, subprocess.CalledProcessError):
            seconds = "0"
    return max(int(seconds), _EARLIEST_IN_A_ZIP)
