# Ten batches are dealt to three ranks, so rank 0 starts a backward pass that the others never join.
# label: launcher=torchrun size=3 verdict=hung culprits=0 certain quick
import torch
import torch.distributed as dist
from stage import join_gloo, ready

rank = join_gloo()
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 2))


def train(batches):
    for number, batch in enumerate(batches):
        loss = model(batch).square().mean()
        if number == 3:
            ready()
        loss.backward()


train(torch.randn(10, 4, 8)[rank::3])
ready()
dist.barrier()
