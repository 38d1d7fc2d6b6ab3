"""Uses ranktop.dist as its arguments say, and prints what it got as a line of JSON."""

import json
import os
import sys
import time

from ranktop import dist


def place():
    return {
        "local_rank": dist.get_local_rank(),
        "size": dist.get_world_size(in_use=True),
        "node": dist.get_node_index(),
        "nodes": dist.get_num_nodes(),
        "gpus": dist.get_gpus_per_node(),
        "loaded": sorted(name for name in ("torch", "mpi4py") if name in sys.modules),
        "mpi_mapped": is_mpi_mapped(),
    }


def is_mpi_mapped():
    with open("/proc/self/maps") as maps:
        return "libmpi" in maps.read()


def objects():
    rank, last = dist.get_rank(), dist.get_world_size() - 1
    dist.barrier()
    # Rank 0 is late, so a barrier that lets anybody through at once shows.
    mark = "mark-" + dist.broadcast(str(os.getpid()))
    if rank == 0:
        time.sleep(0.2)
        open(mark, "w").close()
    dist.barrier()
    marked = os.path.exists(mark)
    try:
        refusal = dist.broadcast(lambda: None)
    except RuntimeError as error:
        refusal = str(error)
    return {
        "marked": marked,
        "sum": dist.all_reduce(rank + 1),
        "mixed": dist.all_reduce(0.5 if rank else 1),
        "huge": dist.all_reduce(2**70) == 2**70 * (last + 1),
        "lists": dist.all_reduce([rank] * 100 * rank) == [r for r in range(last + 1) for _ in range(100 * r)],
        "max": dist.all_reduce(rank, op="max"),
        "small": dist.broadcast({"from": rank}, root=last),
        "large": dist.broadcast("x" * 100000 * rank, root=last) == "x" * 100000 * last,
        "refusal": refusal,
    }


def mpi4py_operations():
    from mpi4py import MPI

    rank = dist.get_rank()
    results = [dist.all_reduce(rank + 2, op=op) for op in (MPI.SUM, MPI.PROD, MPI.MIN, MPI.MAX, MPI.BXOR)]
    return {"operations": results, "maxloc": dist.all_reduce((-rank, rank), op=MPI.MAXLOC)}


def arrays():
    import numpy
    import torch

    rank = dist.get_rank()
    tensor, array = torch.tensor([[1.0, rank], [2.0, -rank]]).t(), numpy.array([rank, -rank])
    return {
        "tensor": dist.all_reduce(tensor).tolist(),
        "untouched": tensor.tolist() == [[1, 2], [rank, -rank]] and array.tolist() == [rank, -rank],
        "array": dist.all_reduce(array, op=torch.distributed.ReduceOp.MAX).tolist(),
        "flags": dist.all_reduce(numpy.array([rank == 0, False]), op="lor").tolist(),
        "mean": dist.all_reduce(torch.tensor(rank).half(), op=torch.distributed.ReduceOp.AVG).item(),
    }


def mesh():
    import torch

    rank = dist.setup_torch(seed=3)
    grid = dist.init_device_mesh_safe("cpu", (1, dist.get_world_size()), mesh_dim_names=("data", "tensor"))
    sums = [torch.tensor(rank + 1), torch.tensor(rank + 1)]
    torch.distributed.all_reduce(sums[0], group=grid["data"].get_group())
    torch.distributed.all_reduce(sums[1], group=grid["tensor"].get_group())
    by_torch = dist.all_reduce(rank + 1, implementation="PyTorch")
    dist.barrier(group=grid["tensor"].get_group())
    dist.cleanup()
    return {
        "mesh": [int(total) for total in sums],
        "by_torch": by_torch,
        "seed": torch.initial_seed(),
        "cleaned": not torch.distributed.is_initialized(),
    }


report = {"rank": dist.get_rank()}
for step in sys.argv[1:]:
    report.update(globals()[step]())
sys.stdout.write(json.dumps(report) + "\n")
