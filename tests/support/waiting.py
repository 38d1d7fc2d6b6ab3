"""Waiting for a condition, with a deadline."""

import time
from collections.abc import Callable
from typing import TypeVar

# Generous, because only a failing test waits this long.
DEADLINE_SECONDS = 60.0

T = TypeVar("T")


def wait_until(
    probe: Callable[[], T | None], what: str | Callable[[], str], timeout: float = DEADLINE_SECONDS
) -> T:
    """Calls `probe` until its result is true, and returns that. `what` names the wait in the failure."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return result
