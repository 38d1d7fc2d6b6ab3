# A thread stands in for a device that runs collectives, so ranks block later, where they read the loss.
# Rank 1 has gone to sleep for a week.
# label: launcher=srun size=3 verdict=hung culprits=1
import time
from concurrent.futures import ThreadPoolExecutor

import torch
import torch.distributed as dist
from stage import join_gloo, ready

rank = join_gloo()
device = ThreadPoolExecutor(1)


def read_loss(pending):
    pending.result()


for step in range(1000):
    if step == 4:
        ready()
        if rank == 1:
            time.sleep(7 * 24 * 3600)
    pending = device.submit(dist.all_reduce, torch.ones(1))
    read_loss(pending)
