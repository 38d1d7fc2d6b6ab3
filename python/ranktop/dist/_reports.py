"""What follows from ranks, hosts and devices together."""

from __future__ import annotations

import os
import sys
from typing import Any

from ranktop import _core
from ranktop.dist import _devices, _hosts, _log, _ranks


def get_world_size_total() -> int:
    """The ranks that there is room for: one for each accelerator, or one on a node that has none."""
    return _room_on(_ranks.get_num_nodes())


def _room_on(nodes: int) -> int:
    return nodes * max(_devices.get_gpus_per_node(), 1)


def get_world_size(*, total: bool = False, in_use: bool = False) -> int:
    """The number of ranks, which `in_use` gives too; with `total`, the number that there is room for."""
    return get_world_size_total() if total else _ranks.get_world_size_in_use()


def get_dist_info(
    verbose: bool | None = None, hostfile: str | os.PathLike[str] | None = None
) -> dict[str, Any]:
    """All that is known of this rank and its job. With `verbose` it is logged too."""
    is_listed = hostfile is not None and os.path.isfile(hostfile)
    path = _hosts.get_hostfile_with_fallback(hostfile)
    nodes, gpus, size = _ranks.get_num_nodes(hostfile), _devices.get_gpus_per_node(), get_world_size()
    kind = _devices.get_torch_device_type()
    info = {
        "DEVICE": _devices.get_torch_device(),
        "DEVICE_ID": f"{kind}:{_devices.device_index(kind)}",
        "DISTRIBUTED_BACKEND": _devices.get_torch_backend(),
        "GPUS_PER_NODE": gpus,
        "HOSTS": str(_hosts.get_nodes_from_hostfile(path) if is_listed else _hosts.job_hosts()),
        "HOSTFILE": str(path.resolve()),
        "HOSTNAME": _hosts.get_hostname(),
        "LOCAL_RANK": _ranks.get_local_rank(),
        "MACHINE": _hosts.get_machine(),
        "NUM_NODES": nodes,
        "NGPUS": nodes * gpus,
        "NGPUS_AVAILABLE": _room_on(nodes),
        "NODE_ID": _ranks.get_node_index(),
        "RANK": _ranks.get_rank(),
        "SCHEDULER": _core.text("scheduler").upper() or "UNKNOWN",
        "WORLD_SIZE_TOTAL": _room_on(nodes),
        "WORLD_SIZE_IN_USE": size,
        "world_size": size,
        "EZPZ_RUN_COMMAND": os.environ.get("EZPZ_RUN_COMMAND") or sys.argv[0],
    }
    if verbose:
        _log.log_dict_as_bulleted_list(info, "DistInfo")
    return info


def print_dist_setup(hostfile: str | os.PathLike[str] | None = None, display: bool = True) -> str:
    """This rank's line, aligned with the other ranks'. Rank 0 also logs how many devices are in use."""
    _ranks.learn_hosts()
    kind = _devices.get_torch_device_type()
    line = _core.text_from("rank_line", kind)
    if display:
        _log.info(line)
    if _ranks.get_rank() == 0:
        room = _room_on(_ranks.get_num_nodes(hostfile))
        _log.info(f"Using [{get_world_size()} / {room}] available {kind} devices")
    return line
