# Only rank 0 validates, but through the DDP wrapper, which broadcasts the batch norm's buffers.
# The others wait for it in a barrier.
# label: launcher=torchrun size=3 verdict=hung culprits=0 certain late
import torch
import torch.distributed as dist
from stage import join_gloo, ready
from torch import nn

rank = join_gloo()
model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8)))


def validate():
    model.eval()
    with torch.no_grad():
        return model(torch.randn(4, 8)).mean()


for _ in range(3):
    model(torch.randn(4, 8)).sum().backward()
ready()
if rank == 0:
    validate()
dist.barrier()
