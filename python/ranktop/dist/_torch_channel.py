"""Collectives on torch.distributed."""

from __future__ import annotations

import datetime
import functools
import os
from typing import Any

import torch
import torch.distributed

from ranktop.dist import _devices, _torch
from ranktop.dist._optional import torch_distributed

_COMMON_TYPES = ("int8", "uint8", "int32", "int64", "float16", "bfloat16", "float32", "float64")


@functools.cache
def _own_group() -> Any:
    """A group that torch does not know of, so that the program may still start the default one."""
    seconds = _torch.timeout_seconds()
    _torch.export_variables(seconds)
    timeout = datetime.timedelta(seconds=seconds)
    store, rank, size = next(torch.distributed.rendezvous("env://", timeout=timeout))
    # torchrun's store outlives the workers that it restarts.
    store = torch.distributed.PrefixStore(f"ranktop/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", store)
    return torch.distributed.ProcessGroupGloo(store, rank, size, timeout)


class TorchChannel:
    def __init__(self) -> None:
        self._is_default = bool(torch_distributed())
        self._group = torch.distributed.group.WORLD if self._is_default else _own_group()
        backend = str(torch.distributed.get_backend()) if self._is_default else "gloo"
        takes_cpu = "gloo" in backend or "cpu" in backend or backend == "mpi"
        self._device = "cpu" if takes_cpu else _devices.get_torch_device_type()
        self.rank: int = self._group.rank()
        self.size: int = self._group.size()

    def barrier(self) -> None:
        if self._is_default:
            torch.distributed.barrier()
        else:
            self._group.barrier().wait()

    def broadcast(self, buffer: bytearray, root: int) -> None:
        host = torch.frombuffer(buffer, dtype=torch.uint8)
        sent = host.to(self._device)
        options = torch.distributed.BroadcastOptions()
        options.rootRank = root
        self._group.broadcast([sent], options).wait()
        host.copy_(sent)

    def all_gather(self, buffer: bytearray) -> bytearray:
        own = torch.frombuffer(buffer, dtype=torch.uint8).to(self._device)
        parts = [torch.empty_like(own) for _ in range(self.size)]
        self._group.allgather([parts], [own]).wait()
        gathered = bytearray(len(buffer) * self.size)
        torch.frombuffer(gathered, dtype=torch.uint8).copy_(torch.cat(parts))
        return gathered

    def reduce_array(self, array: Any, operation: str) -> Any:
        # NCCL has no bitwise operations.
        if str(array.dtype).removeprefix("torch.") not in _COMMON_TYPES or operation.startswith("b"):
            return None
        is_tensor = isinstance(array, torch.Tensor)
        own = array.detach() if is_tensor else torch.from_numpy(array.copy(order="C"))
        result = own.to(self._device, copy=is_tensor).contiguous()
        options = torch.distributed.AllreduceOptions()
        options.reduceOp = getattr(
            torch.distributed.ReduceOp, "PRODUCT" if operation == "prod" else operation.upper()
        )
        self._group.allreduce([result], options).wait()
        return result.to(array.device) if is_tensor else result.cpu().numpy()
