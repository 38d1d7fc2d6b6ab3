# Rank 1 waits for its storage before every step.
# label: launcher=srun size=3 verdict=slow culprits=1
import time

import torch
import torch.distributed as dist
from stage import join_gloo, ready

rank = join_gloo()


def read_batch():
    time.sleep(0.35 if rank == 1 else 0.01)
    return torch.ones(100)


ready()
while True:
    dist.all_reduce(read_batch())
