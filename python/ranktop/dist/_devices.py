"""Accelerators. The library sees what the host has; where it has any, torch says whether it can use them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ranktop import _core
from ranktop.dist import _log
from ranktop.dist._optional import imported, installed
from ranktop.dist._ranks import get_local_rank

if TYPE_CHECKING:
    import torch

_TYPES = ("cpu", "cuda", "xpu", "mps")


def _type_of(device: str) -> str:
    return device.partition(":")[0]


def _device_from_variable() -> str | None:
    device = os.environ.get("TORCH_DEVICE", "").strip().lower()
    kind, colon, index = device.partition(":")
    if kind in _TYPES and (index.isdecimal() or not colon):
        return device
    if device:
        _log.warn(f"TORCH_DEVICE={device!r} is ignored: use one of {', '.join(_TYPES)}, as in cuda or cuda:1")
    return None


def _usable_type() -> str:
    seen = _core.text("device_type")
    torch = imported("torch") if seen == "cpu" else installed("torch")
    if torch is None:
        return seen
    usable = (kind for kind in _TYPES[1:] if hasattr(getattr(torch, kind, None), "is_available"))
    return next((kind for kind in usable if getattr(torch, kind).is_available()), "cpu")


def _check_type(device_type: str) -> str:
    if device_type not in _TYPES:
        raise ValueError(f"device_type is {device_type!r}; use one of {', '.join(_TYPES)}")
    return device_type


def get_torch_device_type(device_type: str | None = None) -> str:
    """`cpu`, `cuda`, `xpu` or `mps`: the argument, else TORCH_DEVICE's, else what is there."""
    if device_type is not None:
        return _check_type(device_type)
    return _type_of(_device_from_variable() or _usable_type())


def get_torch_device(
    *, device_type: str | None = None, as_torch_device: bool | None = None
) -> str | torch.device:
    """TORCH_DEVICE, with its index if it has one; else the argument; else what is there."""
    if device_type is not None:
        _check_type(_type_of(device_type))
    device = _device_from_variable() or device_type or _usable_type()
    if not as_torch_device:
        return device
    import torch

    return torch.device(device)


def device_index(device_type: str) -> int:
    """This rank's own device."""
    if index := (_device_from_variable() or "").partition(":")[2]:
        return int(index)
    if device_type not in ("cuda", "xpu"):
        return get_local_rank()
    # With --gpus-per-task=1 each rank sees just its own, as number 0.
    return get_local_rank() % (_visible_count(device_type) or get_local_rank() + 1)


def _visible_count(device_type: str) -> int:
    devices = getattr(installed("torch"), device_type, None)
    return int(devices.device_count()) if devices and devices.is_available() else 0


def get_gpus_per_node() -> int:
    """The accelerators that this process can see, unless NGPU_PER_HOST gives another number."""
    seen = _core.number("accelerators_per_node") or 0
    if os.environ.get("NGPU_PER_HOST", "").strip() or (kind := _usable_type()) == "cpu":
        return seen
    return _visible_count(kind) or seen  # Only torch knows into how many tiles a card is cut.


def get_torch_backend() -> str:
    """TORCH_BACKEND, or else the back end for the device type: `nccl`, `xccl`, `ccl` or `gloo`."""
    if backend := os.environ.get("TORCH_BACKEND", "").strip():
        return backend
    kind = get_torch_device_type()
    if kind not in ("cuda", "xpu"):
        return "gloo"
    best, fallback = ("nccl", "gloo") if kind == "cuda" else ("xccl", "ccl")
    distributed = installed("torch.distributed")
    return best if distributed is None or distributed.is_backend_available(best) else fallback


def get_device_properties(device: int | None = None) -> dict[str, Any]:
    """The `name` and `total_memory` of a device, by default this rank's. On a CPU the memory is -1."""
    kind = get_torch_device_type()
    if kind not in ("cuda", "xpu"):
        return {"name": kind, "total_memory": -1}
    import torch

    properties = getattr(torch, kind).get_device_properties(device_index(kind) if device is None else device)
    return {"name": properties.name, "total_memory": getattr(properties, "total_memory", -1)}
