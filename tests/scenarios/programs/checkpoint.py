# Rank 0 saves to a slow disk while the other waits.
# label: launcher=torchrun size=2 verdict=busy culprits=0
import os
import time

import torch.distributed as dist
from stage import join_gloo, ready


def save(path, tensors):
    with open(path, "wb") as file:
        for tensor in tensors:
            os.write(file.fileno(), tensor)
            time.sleep(0.04)


rank = join_gloo()
ready()
if rank == 0:
    save("epoch-3.pt", [bytes(16384)] * 20000)
dist.barrier()
