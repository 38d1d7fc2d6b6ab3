# A thread of rank 1 blocks in an extension without releasing the GIL. All main threads show all_reduce.
# label: launcher=srun size=2 verdict=hung culprits=1
import ctypes
import threading

import torch
import torch.distributed as dist
from stage import join_gloo, ready


def close_writer():
    extension, drained = ctypes.PyDLL(None), ctypes.create_string_buffer(64)
    extension.sem_init(drained, 0, 0)
    ready()
    extension.sem_wait(drained)


if join_gloo() == 1:
    threading.Timer(0.2, close_writer).start()
else:
    ready()
weights = torch.zeros(64)
while True:
    dist.all_reduce(weights)
