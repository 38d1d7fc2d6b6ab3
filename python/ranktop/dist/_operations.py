"""The operations of all_reduce, however they are spelt."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ranktop.dist._optional import imported


class Operation(NamedTuple):
    name: str  # MPI's, in lower case; "avg"; or empty for a function of the user's
    combine: Callable[[Any, Any], Any]


def _elementwise(name: str, of_objects: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """For the operations that Python's own operators do not apply to each element of an array."""

    def combine(left: Any, right: Any) -> Any:
        for package, array in (("torch", "Tensor"), ("numpy", "ndarray")):
            module = imported(package)
            if module and isinstance(left, getattr(module, array)):
                return getattr(module, name)(left, right)
        return of_objects(left, right)

    return combine


_COMBINE: dict[str, Callable[[Any, Any], Any]] = {
    "sum": operator.add,
    "avg": operator.add,
    "prod": operator.mul,
    "min": _elementwise("minimum", min),
    "max": _elementwise("maximum", max),
    "land": _elementwise("logical_and", lambda left, right: left and right),
    "lor": _elementwise("logical_or", lambda left, right: left or right),
    "lxor": _elementwise("logical_xor", lambda left, right: bool(left) != bool(right)),
    "band": operator.and_,
    "bor": operator.or_,
    "bxor": operator.xor,
}
_SYNONYMS = {"product": "prod", "mean": "avg"}


def _name_of(op: Any) -> str:
    if op is None or isinstance(op, str):
        return (op or "sum").lower()
    constants = None
    if (mpi := imported("mpi4py.MPI")) and isinstance(op, mpi.Op):
        constants = mpi
    elif type(op).__module__.startswith("torch"):
        constants = imported("torch.distributed").ReduceOp
    names = (name for name in (*_COMBINE, *_SYNONYMS) if hasattr(constants, name.upper()))
    return next((name for name in names if op == getattr(constants, name.upper())), "")


def operation_of(op: Any) -> Operation:
    name = _name_of(op)
    name = _SYNONYMS.get(name, name)
    if name in _COMBINE:
        return Operation(name, _COMBINE[name])
    if callable(op):  # mpi4py's other operations, such as MAXLOC, are functions too
        return Operation("", op)
    raise ValueError(
        f"op is {op!r}; use one of mpi4py's or torch's, a function, or one of {', '.join(_COMBINE)}"
    )
