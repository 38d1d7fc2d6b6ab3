"""Ranks and nodes."""

from __future__ import annotations

import os

from ranktop import _core
from ranktop._errors import RanktopError
from ranktop.dist import _log
from ranktop.dist._optional import torch_distributed

_MEETING_SECONDS = 5.0


def learn_hosts() -> None:
    """mpirun does not tell a rank where the others are. They can, if they ask at about the same time."""
    if not _core.call("learn_hosts", _MEETING_SECONDS):
        _log.warn_once(
            "Not all ranks asked for the job's nodes, so all nodes are assumed to have as many ranks as this "
            "one. Call setup_torch() or barrier() first to be sure."
        )


def _is_spawned() -> bool:
    """torch.multiprocessing.spawn sets no variables, so there only the process group knows the ranks."""
    return bool(torch_distributed()) and _core.text("launcher") in ("", "sbatch")


def get_rank() -> int:
    """This process's number in its job; 0 outside a launcher."""
    return int(torch_distributed().get_rank()) if _is_spawned() else _core.number("rank") or 0


def get_local_rank() -> int:
    """Its number among the ranks on its host."""
    if _is_spawned():
        return _guessed_local_rank()
    local_rank = _core.number("local_rank")
    if local_rank is None:
        learn_hosts()
        local_rank = _core.number("local_rank")
    if local_rank is None:
        local_rank = _guessed_local_rank()
        _log.warn_once(f"Nothing gives the local rank, so it is taken to be {local_rank}. Set LOCAL_RANK.")
    return local_rank


def _guessed_local_rank() -> int:
    """As if each accelerator had one rank, or without any all ranks shared a host."""
    accelerators = _core.number("accelerators_per_node")
    return get_rank() % accelerators if accelerators else get_rank()


def get_world_size_in_use() -> int:
    """The number of ranks; 1 outside a launcher."""
    if _is_spawned():
        return int(torch_distributed().get_world_size())
    if size := _core.number("world_size"):
        return size
    # Cray's PALS and other PMIx launchers tell it to MPI alone.
    try:
        _core.call("mpi_start")
    except RanktopError as error:
        raise RanktopError(f"no variable gives the number of ranks, so set WORLD_SIZE ({error})") from None
    return _core.number("world_size") or 1


def get_node_index() -> int:
    """The number of this rank's host among the job's."""
    learn_hosts()
    index = _core.number("node_index")
    return get_rank() // _ranks_per_node() % get_num_nodes() if index is None else index


def get_num_nodes(hostfile: str | os.PathLike[str] | None = None) -> int:
    """The number of different hosts in `hostfile`, or else in the job."""
    if hostfile is not None and os.path.isfile(hostfile):
        return len(_core.text_from("read_hostfile", hostfile).splitlines())
    learn_hosts()
    return _core.number("num_nodes") or -(-(_core.number("world_size") or 1) // _ranks_per_node())


def _ranks_per_node() -> int:
    return _core.number("local_size") or _core.number("world_size") or 1


def get_cpus_per_node() -> int:
    """The number of CPUs on which this process may run."""
    return _core.number("cpus_per_node") or 1


def query_environment() -> dict[str, int]:
    """The world size, rank and local rank, all from one launcher."""
    return {"world_size": get_world_size_in_use(), "rank": get_rank(), "local_rank": get_local_rank()}
