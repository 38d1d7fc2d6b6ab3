# Three stages of equal cost pass batches along. Each is on a line of its own, and all advance.
# label: launcher=srun size=3 verdict=healthy
import time

import torch
import torch.distributed as dist
from stage import join_gloo, ready

rank = join_gloo()
activations = torch.zeros(128)


def run_on_device():
    time.sleep(0.08)


for batch in range(10**9):
    if rank != 0:
        dist.recv(activations, src=rank - 1)
    run_on_device()
    if rank != 2:
        dist.send(activations, dst=rank + 1)
    if batch == 1:
        ready()
