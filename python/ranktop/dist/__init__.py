"""A rank's place in its job, under any launcher, and collectives that work there.

Importing this loads neither torch nor MPI.
"""

from ranktop.dist._collectives import all_reduce, barrier, broadcast
from ranktop.dist._devices import (
    get_device_properties,
    get_gpus_per_node,
    get_torch_backend,
    get_torch_device,
    get_torch_device_type,
)
from ranktop.dist._hosts import get_hostfile_with_fallback, get_hostname, get_machine, get_nodes_from_hostfile
from ranktop.dist._log import log_dict_as_bulleted_list
from ranktop.dist._mlflow import setup_mlflow
from ranktop.dist._ranks import (
    get_cpus_per_node,
    get_local_rank,
    get_node_index,
    get_num_nodes,
    get_rank,
    get_world_size_in_use,
    query_environment,
)
from ranktop.dist._reports import get_dist_info, get_world_size, get_world_size_total, print_dist_setup
from ranktop.dist._torch import (
    cleanup,
    init_device_mesh_safe,
    resolve_fsdp_strategy,
    seed_everything,
    setup_torch,
)

__all__ = [
    "all_reduce",
    "barrier",
    "broadcast",
    "cleanup",
    "get_cpus_per_node",
    "get_device_properties",
    "get_dist_info",
    "get_gpus_per_node",
    "get_hostfile_with_fallback",
    "get_hostname",
    "get_local_rank",
    "get_machine",
    "get_node_index",
    "get_nodes_from_hostfile",
    "get_num_nodes",
    "get_rank",
    "get_torch_backend",
    "get_torch_device",
    "get_torch_device_type",
    "get_world_size",
    "get_world_size_in_use",
    "get_world_size_total",
    "init_device_mesh_safe",
    "log_dict_as_bulleted_list",
    "print_dist_setup",
    "query_environment",
    "resolve_fsdp_strategy",
    "seed_everything",
    "setup_mlflow",
    "setup_torch",
]
