"""Packages that the program may or may not have, or have imported."""

from __future__ import annotations

import importlib
import sys
from typing import Any


def imported(name: str) -> Any:
    """The module if the program has imported it, else None."""
    return sys.modules.get(name)


def installed(name: str) -> Any:
    """The module if it can be imported, else None."""
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def torch_distributed() -> Any:
    """`torch.distributed` while it has a process group, else None."""
    distributed = imported("torch.distributed")
    return (
        distributed if distributed and distributed.is_available() and distributed.is_initialized() else None
    )
