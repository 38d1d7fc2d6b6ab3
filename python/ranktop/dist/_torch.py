"""Setting torch up and taking it down."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ranktop import _core
from ranktop._errors import BadInputError
from ranktop.dist import _devices, _log, _ranks, _reports
from ranktop.dist._optional import imported, installed, torch_distributed

if TYPE_CHECKING:
    from torch.distributed.device_mesh import DeviceMesh

_MAX_MEETING_SECONDS = 600


def timeout_seconds(timeout: str | float | None = None) -> float:
    name = "TORCH_DDP_TIMEOUT" if timeout is None else "timeout"
    given = (os.environ.get(name) or 3600) if timeout is None else timeout
    try:
        seconds = float(given)
    except ValueError:
        seconds = 0
    if not 0 < seconds < 1e9:
        raise BadInputError(f"{name} is {given!r}, not a number of seconds above 0")
    return seconds


def export_variables(seconds: float) -> None:
    variables, warning = _core.torch_variables(min(seconds, _MAX_MEETING_SECONDS))
    if warning:
        _log.warn(warning)
    os.environ.update(variables)


def setup_torch(
    port: str | int | None = None,
    seed: int | None = None,
    timeout: str | float | None = None,
    verbose: bool = False,
    *,
    device_id: int | None = None,
    **parallelism: Any,
) -> int:
    """Picks the device, exports torchrun's variables and starts the process group. Gives the rank.

    `port` counts unless MASTER_PORT is set. `timeout` is in seconds; by default TORCH_DDP_TIMEOUT or 3600.
    With `seed`, each rank is seeded with seed * (rank + 1) * (local rank + 1). Keywords such as
    `tensor_parallel_size` are taken only with the value 1: build such groups with `init_device_mesh_safe`.
    """
    import datetime

    import torch
    import torch.distributed

    _refuse_parallelism(parallelism)
    seconds = timeout_seconds(timeout)
    if not torch_distributed():
        if port is not None and not os.environ.get("MASTER_PORT"):
            os.environ["MASTER_PORT"] = str(port)
        export_variables(seconds)
    kind = _devices.get_torch_device_type()
    if kind in ("cuda", "xpu"):
        getattr(torch, kind).set_device(_devices.device_index(kind) if device_id is None else device_id)
    if not torch_distributed():
        backend = _devices.get_torch_backend()
        if backend == "ccl":
            installed("oneccl_bindings_for_pytorch")  # Importing it registers the back end.
        torch.distributed.init_process_group(backend, timeout=datetime.timedelta(seconds=seconds))

    rank = _ranks.get_rank()
    if seed is not None:
        seed_everything(seed * (rank + 1) * (_ranks.get_local_rank() + 1))
    _ranks.learn_hosts()
    if verbose and rank == 0:
        _reports.get_dist_info(verbose=True)
    _reports.print_dist_setup(display=verbose or _ranks.get_local_rank() == 0)
    return rank


def _refuse_parallelism(keywords: dict[str, Any]) -> None:
    for name, value in keywords.items():
        if not name.endswith(("_parallel_size", "_parallel_backend")):
            raise TypeError(f"setup_torch() got an unexpected keyword argument {name!r}")
        if name.endswith("size") and value != 1:
            raise ValueError(
                f"{name} is {value}, but setup_torch() makes no groups; use init_device_mesh_safe()"
            )


def cleanup() -> None:
    """Destroys torch's process group, if there is one. Rank 0 first logs the link of an active wandb run."""
    run = getattr(imported("wandb"), "run", None)
    if run is not None and not getattr(run, "disabled", False) and _ranks.get_rank() == 0:
        _log.info(f"wandb run {run.name}: {getattr(run, 'url', None) or 'offline'}")
    if distributed := torch_distributed():
        distributed.destroy_process_group()


def seed_everything(seed: int) -> None:
    """Seeds `random`, and NumPy and torch with all its devices if they are installed. Sets PYTHONHASHSEED."""
    import random

    random.seed(seed)
    # NumPy takes only 32 bits, and with more in this variable no child interpreter would start.
    os.environ["PYTHONHASHSEED"] = str(seed % 2**32)
    if numpy := installed("numpy"):
        numpy.random.seed(seed % 2**32)
    if torch := installed("torch"):
        torch.manual_seed(seed % 2**64)  # It seeds CUDA, XPU and MPS too.


def init_device_mesh_safe(
    device_type: str, mesh_shape: tuple[int, ...], *, mesh_dim_names: tuple[str, ...] | None = None
) -> DeviceMesh:
    """torch's `init_device_mesh`, which then also works on `xpu`."""
    from torch.distributed import device_mesh

    if not torch_distributed():
        export_variables(timeout_seconds())
    # torch splits the default group if that is bound to a device, and xccl cannot split.
    group = torch_distributed().group.WORLD if device_type == "xpu" and torch_distributed() else None
    bound = getattr(group, "bound_device_id", None)
    if group is None or bound is None:
        return device_mesh.init_device_mesh(device_type, mesh_shape, mesh_dim_names=mesh_dim_names)
    group.bound_device_id = None
    try:
        return device_mesh.init_device_mesh(device_type, mesh_shape, mesh_dim_names=mesh_dim_names)
    finally:
        group.bound_device_id = bound


def resolve_fsdp_strategy(strategy: str) -> bool | int | None:
    """The `reshard_after_forward` of FSDP2 for a strategy's name. None means not to shard."""
    if strategy == "hybrid-shard":
        return _devices.get_gpus_per_node()
    values = {"full-shard": True, "shard-grad-op": False, "no-shard": None}
    if strategy not in values:
        raise ValueError(f"strategy is {strategy!r}; use one of {', '.join(values)}, hybrid-shard")
    return values[strategy]
