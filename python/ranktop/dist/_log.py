"""Messages, which go to the logger `ranktop.dist`, or to stderr while logging has not been set up."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

_INFO, _WARNING = 20, 30
_said: set[str] = set()


def _log(level: int, message: str) -> None:
    import logging

    logger = logging.getLogger("ranktop.dist")
    if not logger.level and not logging.getLogger("ranktop").level:
        logger.setLevel(_INFO)
    if logger.hasHandlers():
        logger.log(level, "%s", message)
    elif logger.isEnabledFor(level):
        sys.stderr.write(message + "\n")  # In one piece, since all ranks share the stream.


def info(message: str) -> None:
    _log(_INFO, message)


def warn(message: str) -> None:
    _log(_WARNING, message)


def warn_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        warn(message)


def log_dict_as_bulleted_list(d: Mapping[Any, Any], name: str | None = None) -> None:
    """Logs a dict, with a line for each item."""
    info("\n".join([f"[{name or type(d).__name__}]:", *(f"  - {key}={value}" for key, value in d.items())]))
