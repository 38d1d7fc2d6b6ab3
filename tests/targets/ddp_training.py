"""A script written for torchrun, which knows nothing of ranktop. Each rank sees data of its own."""

import json
import os
import sys

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1, bias=False))
for _ in range(60):
    inputs = torch.randn(32, 2)
    # The ranks' targets differ, and only their average has the weights 2 and -3.
    weights = torch.tensor([[2.0 + rank - (dist.get_world_size() - 1) / 2], [-3.0]])
    model.zero_grad()
    torch.nn.functional.mse_loss(model(inputs), inputs @ weights).backward()
    with torch.no_grad():
        model.module.weight -= 0.05 * model.module.weight.grad
report = {
    "rank": rank,
    "local_rank": int(os.environ["LOCAL_RANK"]),
    "weights": model.module.weight[0].tolist(),
}
sys.stdout.write(json.dumps(report) + "\n")
dist.destroy_process_group()
