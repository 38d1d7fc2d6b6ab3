"""The C interface of ranktop.h, which has the contracts."""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

from ranktop import _files
from ranktop._errors import BadInputError, RanktopError

_OK, _UNKNOWN, _BAD_INPUT = range(3)

# In the order of ranktop_type, by NumPy's names, and of ranktop_operation.
TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64")
OPERATIONS = ("sum", "prod", "min", "max", "land", "lor", "lxor", "band", "bor", "bxor")

_TEXT = POINTER(c_char_p)
_PARAMETERS: dict[str, list[Any]] = {
    "number": [c_char_p, POINTER(c_int)],
    "text": [c_char_p, _TEXT],
    "learn_hosts": [c_double],
    "rank_line": [c_char_p, _TEXT],
    "torch_variables": [c_double, _TEXT, _TEXT],
    "read_hostfile": [c_char_p, _TEXT],
    "site_of": [c_char_p, _TEXT],
    "broadcast": [c_void_p, c_size_t, c_int],
    "all_reduce": [c_void_p, c_void_p, c_size_t, c_int, c_int],
    "all_gather": [c_void_p, c_size_t, c_void_p],
}


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_files.library())
        for name, parameters in _PARAMETERS.items():
            getattr(library, f"ranktop_{name}").argtypes = parameters
        library.ranktop_error.restype = library.ranktop_version.restype = c_char_p
    except (OSError, AttributeError) as error:
        remedy = "build it with ./dev build, or give its path in RANKTOP_LIBRARY"
        raise RanktopError(f"cannot load ranktop's library: {error}; {remedy}") from None
    return library


def call(function: str, *arguments: Any) -> bool:
    """Gives False for a value that is unknown, and raises for a failure."""
    status: int = getattr(_library(), f"ranktop_{function}")(*arguments)
    if status in (_OK, _UNKNOWN):
        return status == _OK
    message = _library().ranktop_error().decode(errors="replace")
    raise BadInputError(message) if status == _BAD_INPUT else RanktopError(message)


def text_from(function: str, argument: str | os.PathLike[str]) -> str:
    """For the functions that take text and give text. Empty if it is unknown."""
    value = c_char_p()
    call(function, os.fsencode(argument), byref(value))
    return os.fsdecode(value.value or b"")


def text(fact: str) -> str:
    return text_from("text", fact)


def number(fact: str) -> int | None:
    value = c_int()
    return value.value if call("number", fact.encode(), byref(value)) else None


def torch_variables(seconds: float) -> tuple[dict[str, str], str]:
    """The variables, and a warning."""
    lines, warning = c_char_p(), c_char_p()
    call("torch_variables", seconds, byref(lines), byref(warning))
    settings = (line.partition("=") for line in os.fsdecode(lines.value or b"").splitlines())
    return {name: value for name, _, value in settings}, os.fsdecode(warning.value or b"")


def mpi_expected() -> bool:
    return bool(_library().ranktop_mpi_expected())


def version() -> str:
    return str(_library().ranktop_version().decode())
