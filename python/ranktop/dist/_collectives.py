"""Collectives on Python objects, with the same results on MPI and on torch."""

from __future__ import annotations

import functools
from typing import Any, Protocol, TypeVar

from ranktop import _core
from ranktop._errors import RanktopError
from ranktop.dist import _log
from ranktop.dist._mpi_channel import MpiChannel
from ranktop.dist._operations import operation_of
from ranktop.dist._optional import imported, installed, torch_distributed

T = TypeVar("T")

# Most objects fit in one message of this size, with their length in front.
_FIRST_BYTES = 128
_LENGTH_BYTES = 8
_ARRAY_OPERATIONS = ("sum", "prod", "min", "max", "band", "bor", "bxor")


class Channel(Protocol):
    rank: int
    size: int

    def barrier(self) -> None: ...

    def broadcast(self, buffer: bytearray, root: int) -> None: ...

    def all_gather(self, buffer: bytearray) -> bytearray: ...

    def reduce_array(self, array: Any, operation: str) -> Any:
        """A new array or tensor, or None if this type or operation is not supported."""


def _choice(implementation: str | None, names: tuple[str, ...]) -> str | None:
    if implementation is None:
        return None
    if not isinstance(implementation, str) or implementation.lower() not in names:
        raise ValueError(f"implementation is {implementation!r}; use one of {', '.join(names)}")
    return "mpi" if implementation.lower() == "mpi" else "torch"


def _torch_channel(reason: str) -> Channel:
    if installed("torch") is None:
        raise RanktopError(f"{reason}; and torch, which could join the ranks, is not installed")
    from ranktop.dist._torch_channel import TorchChannel

    return TorchChannel()


def _channel(choice: str | None) -> Channel:
    """The choice rests only on what is the same on all ranks."""
    has_group = bool(torch_distributed())
    if not has_group and _core.number("world_size") == 1:
        return MpiChannel()
    if choice == "torch" or (has_group and choice is None):
        return _torch_channel("MPI was not to be used")
    try:
        _core.call("mpi_start")
        if has_group and _core.number("world_size") != torch_distributed().get_world_size():
            raise RanktopError("MPI does not span the ranks of torch's process group")
        return MpiChannel()
    except RanktopError as error:
        channel = _torch_channel(str(error))
        if choice == "mpi" or _core.mpi_expected():
            _log.warn_once(f"Using torch in place of MPI: {error}")
        return channel


def _pickled(obj: Any) -> bytes:
    """Empty for what cannot be pickled, so that all ranks fail together and none is left waiting."""
    import pickle

    try:
        return pickle.dumps(obj, protocol=5)
    except Exception as error:
        _log.warn(f"Cannot send a {type(obj).__name__}: {error}")
        return b""


def _unpickled(data: bytes | bytearray, rank: int) -> Any:
    import pickle

    if not data:
        raise RanktopError(f"the object on rank {rank} cannot be pickled")
    return pickle.loads(data)


def _first_message(data: bytes) -> bytearray:
    return bytearray(len(data).to_bytes(_LENGTH_BYTES, "little") + data[:_FIRST_BYTES].ljust(_FIRST_BYTES))


def _length_in(message: bytearray) -> int:
    return int.from_bytes(message[:_LENGTH_BYTES], "little")


def _gather_objects(channel: Channel, obj: Any) -> list[Any]:
    def gather(message: bytearray) -> list[bytearray]:
        gathered = channel.all_gather(message)
        return [gathered[at : at + len(message)] for at in range(0, len(gathered), len(message))]

    data = _pickled(obj)
    firsts = gather(_first_message(data))
    lengths = [_length_in(first) for first in firsts]
    if max(lengths) > _FIRST_BYTES:
        parts = gather(bytearray(data.ljust(max(lengths))))
    else:
        parts = [first[_LENGTH_BYTES:] for first in firsts]
    return [_unpickled(part[: lengths[rank]], rank) for rank, part in enumerate(parts)]


def _is_array(obj: Any) -> bool:
    torch, numpy = imported("torch"), imported("numpy")
    if torch and isinstance(obj, torch.Tensor):
        return bool(obj.layout == torch.strided)
    return bool(numpy) and type(obj) is numpy.ndarray


def barrier(group: Any = None, implementation: str | None = None) -> None:
    """Waits for all ranks, or for those of a torch process group."""
    choice = _choice(implementation, ("mpi", "torch"))
    if group is not None and torch_distributed():
        torch_distributed().barrier(group=group)
        return
    channel = _channel(choice)
    try:
        channel.barrier()
    except RanktopError as error:
        _log.warn(f"Using torch in place of MPI: {error}")
        _torch_channel(str(error)).barrier()


def broadcast(obj: T, root: int = 0) -> T:
    """Gives every rank the root's object, which may be anything that can be pickled."""
    channel = _channel(None)
    if not 0 <= root < channel.size:
        raise ValueError(f"root is {root}, but the ranks are 0 to {channel.size - 1}")
    if channel.size == 1:
        return obj
    data = _pickled(obj) if channel.rank == root else b""
    first = _first_message(data)
    channel.broadcast(first, root)
    length = _length_in(first)
    message = first[_LENGTH_BYTES : _LENGTH_BYTES + length]
    if length > _FIRST_BYTES:
        message = bytearray(data or length)
        channel.broadcast(message, root)
    received: T = obj if data else _unpickled(message, root)
    return received


def all_reduce(obj: Any, op: Any = None, implementation: str | None = None) -> Any:
    """Combines the objects of all ranks, by default into their sum. `obj` is left as it is.

    `op` is one of mpi4py's operations or of torch's, the name of one, or a function of two objects.
    Arrays and tensors are combined element by element, and anything else as Python's operators do.
    """
    choice = _choice(implementation, ("mpi", "torch", "pytorch", "pt"))
    name, combine = operation_of(op)
    channel = _channel(choice)
    result = None
    if _is_array(obj) and (basis := "sum" if name == "avg" else name) in _ARRAY_OPERATIONS:
        result = channel.reduce_array(obj, basis)
    if result is None:
        result = obj if channel.size == 1 else functools.reduce(combine, _gather_objects(channel, obj))
    return result / channel.size if name == "avg" else result
