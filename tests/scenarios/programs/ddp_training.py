# Ordinary data-parallel training, with a loader process on each rank that is mostly idle.
# label: launcher=torchrun size=2 verdict=healthy
import torch
from stage import join_gloo, ready

join_gloo()
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(256, 256))
samples = torch.zeros(1, 256).expand(10**8, 256)
loader = torch.utils.data.DataLoader(samples, batch_size=32, num_workers=1)
for step, batch in enumerate(loader):
    model.zero_grad()
    model(batch).square().mean().backward()
    if step == 2:
        ready()
