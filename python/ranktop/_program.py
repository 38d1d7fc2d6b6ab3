"""Looking at a job from outside, through the program."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any

from ranktop import _files
from ranktop._errors import BadInputError, RanktopError

_DONE, _BAD_USAGE, _FINDING = 0, 2, 3


def snapshot(
    job: str | None = None,
    *,
    pid: int | Iterable[int] | None = None,
    slurm_job: str | int | None = None,
    hosts: str | Iterable[str] | None = None,
    ranks: str | int | Iterable[int] | None = None,
    recording: str | os.PathLike[str] | None = None,
    native: bool = False,
    locals: bool = False,
    timeout: float | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Every rank's stack: the document of `ranktop once --format json`.

    With no arguments it takes your allocation's job, or your only one. Any other option of the command may be
    given by its name, as in `name="train.py"` or `no_stop=True`.
    """
    choice = {
        "job": job,
        "pid": pid,
        "slurm_job": slurm_job,
        "hosts": hosts,
        "ranks": ranks,
        "from": recording,
    }
    return _ask("once", {**choice, "native": native, "locals": locals, "timeout": timeout, **options})


def why(
    job: str | None = None,
    *,
    pid: int | Iterable[int] | None = None,
    slurm_job: str | int | None = None,
    hosts: str | Iterable[str] | None = None,
    recording: str | os.PathLike[str] | None = None,
    window: float | None = None,
    timeout: float | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Observes a job for `window` seconds and gives the document of `ranktop why --format json`.

    A hung job is an answer, not an error: see its "verdict", "culprits" and "summary".
    """
    choice = {"job": job, "pid": pid, "slurm_job": slurm_job, "hosts": hosts, "from": recording}
    return _ask("why", {**choice, "window": window, "timeout": timeout, **options})


def _flags(options: Mapping[str, Any]) -> Iterable[str]:
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, (str, bytes, os.PathLike)):
            yield from (flag, os.fsdecode(value))
        elif isinstance(value, Iterable):
            yield from (flag, ",".join(map(str, value)))
        elif value is not None and value is not False:
            yield from (flag, str(value))


def _ask(command: str, options: Mapping[str, Any]) -> dict[str, Any]:
    words = [_files.program(), command, *_flags(options), "--format", "json"]
    try:
        ended = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise RanktopError(f"cannot run {words[0]}: {error.strerror}; give its path in RANKTOP") from None
    if ended.returncode in (_DONE, _FINDING):
        document: dict[str, Any] = json.loads(ended.stdout)
        return document
    lines = ended.stderr.decode(errors="replace").removeprefix("ranktop: ").splitlines()
    message = "; ".join(map(str.strip, lines)) or f"ranktop {command} ended with status {ended.returncode}"
    raise BadInputError(message) if ended.returncode == _BAD_USAGE else RanktopError(message)
