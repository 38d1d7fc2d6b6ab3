# Rank 2 runs out of memory once and drops that batch. The job hangs later, at the end of the epoch.
# label: launcher=srun size=3 verdict=hung culprits=2 certain
import torch
import torch.distributed as dist
from stage import join_gloo, ready

rank = join_gloo()


def gradients(batch):
    if (rank, batch) == (2, 5):
        raise MemoryError
    return torch.ones(32)


def epoch():
    for batch in range(12):
        if batch == 11:
            ready()
        try:
            dist.all_reduce(gradients(batch))
        except MemoryError:
            print("dropped a batch")
    dist.barrier()


epoch()
