# Rank 0 scores the whole test set with the bare model, silently, while the other host waits for the result.
# label: launcher=srun size=2 hosts=2 verdict=busy culprits=0 late
import torch
import torch.distributed as dist
from stage import join_gloo, ready
from torch import nn

rank = join_gloo()
model = nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10))
test_set = (torch.randn(256, 512) for _ in range(1_000_000))


@torch.no_grad()
def evaluate():
    return sum(model(batch).argmax(1).eq(0).sum() for batch in test_set)


dist.barrier()
ready()
dist.broadcast_object_list([evaluate() if rank == 0 else None])
