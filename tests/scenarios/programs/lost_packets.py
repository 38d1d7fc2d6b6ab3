# The network between two hosts starts to drop everything while the ranks reduce.
# label: launcher=srun size=2 hosts=2 verdict=hung culprits=none partition
import torch
import torch.distributed as dist
from stage import join_gloo, ready

join_gloo()
gradients = torch.zeros(500_000)
for step in range(10**9):
    dist.all_reduce(gradients)
    if step == 2:
        ready()
