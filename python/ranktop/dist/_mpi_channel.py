"""Collectives on the MPI that the library loads. They also serve a job of one rank, which needs no MPI."""

from __future__ import annotations

import ctypes
from typing import Any

from ranktop import _core
from ranktop.dist import _ranks
from ranktop.dist._optional import imported


def _pointer(buffer: bytearray) -> Any:
    return (ctypes.c_char * len(buffer)).from_buffer(buffer)


class MpiChannel:
    def __init__(self) -> None:
        self.size = _ranks.get_world_size_in_use()
        self.rank = _ranks.get_rank()

    def barrier(self) -> None:
        _core.call("barrier")

    def broadcast(self, buffer: bytearray, root: int) -> None:
        _core.call("broadcast", _pointer(buffer), len(buffer), root)

    def all_gather(self, buffer: bytearray) -> bytearray:
        gathered = bytearray(len(buffer) * self.size)
        _core.call("all_gather", _pointer(buffer), len(buffer), _pointer(gathered))
        return gathered

    def reduce_array(self, array: Any, operation: str) -> Any:
        numpy = imported("numpy")
        is_numpy = bool(numpy) and isinstance(array, numpy.ndarray)
        kind = str(array.dtype).removeprefix("torch.")
        if kind not in _core.TYPES or (kind.startswith("float") and operation.startswith("b")):
            return None
        if is_numpy:
            result = array.copy(order="C")
            address, count = result.ctypes.data, result.size
        else:
            result = array.detach().to("cpu", copy=True).contiguous()
            address, count = result.data_ptr(), result.numel()
        _core.call(
            "all_reduce", address, address, count, _core.TYPES.index(kind), _core.OPERATIONS.index(operation)
        )
        return result if is_numpy else result.to(array.device)
