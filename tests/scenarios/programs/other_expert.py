# Rank 1 routes to another expert, and so reduces in another group. All Python stacks are equal.
# label: launcher=srun size=3 verdict=hung culprits=1 certain
import torch
import torch.distributed as dist
from stage import join_gloo, ready

rank = join_gloo()
experts = [dist.new_group() for _ in range(3)]


def dispatch(scores):
    dist.all_reduce(torch.ones(10), group=experts[scores.index(max(scores))])


ready()
dispatch([0.1, 0.2, 0.7] if rank == 1 else [0.6, 0.3, 0.1])
