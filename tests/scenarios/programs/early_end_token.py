# Every token needs all ranks' shards, but rank 1 finishes its answer first and leaves the loop.
# label: launcher=torchrun size=3 verdict=hung culprits=1 certain
import torch
import torch.distributed as dist
from stage import join_gloo, ready


def generate(answer):
    shards = [torch.empty(6) for _ in range(3)]
    for word in answer.split():
        dist.all_gather(shards, torch.ones(6))
        if word == "is":
            ready()


rank = join_gloo()
generate("so it is" if rank == 1 else "the sky is blue today")
dist.barrier()
