"""A gloo rank that has joined its process group and has a DataLoader worker."""

import torch
import torch.distributed as dist
from placed_rank import report_and_wait

dist.init_process_group("gloo")
batches = iter(torch.utils.data.DataLoader(range(1000), num_workers=1))
next(batches)
dist.barrier()
report_and_wait(dist.get_rank())
