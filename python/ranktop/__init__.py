"""top for distributed jobs.

`ranktop.dist` tells a rank its place in its job. `snapshot()` and `why()` look at a job from outside.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from ranktop._errors import RanktopError

if TYPE_CHECKING:
    from ranktop import dist
    from ranktop._program import snapshot, why

    __version__: str

__all__ = ["RanktopError", "dist", "snapshot", "why"]


def __getattr__(name: str) -> Any:
    # Every rank imports this, often from a slow file system, so nothing is loaded before it is used.
    if name == "dist":
        return importlib.import_module("ranktop.dist")
    if name in ("snapshot", "why"):
        return getattr(importlib.import_module("ranktop._program"), name)
    if name == "__version__":
        return importlib.import_module("ranktop._core").version()
    raise AttributeError(f"module 'ranktop' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
