# Rank 1's samples are not in the local cache, so its loader worker is late with every batch.
# label: launcher=torchrun size=2 verdict=slow culprits=1 late
import time

import torch
from stage import join_gloo, ready
from torch import nn

rank = join_gloo()


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 100_000

    def __getitem__(self, index):
        time.sleep(0.1 if rank == 1 else 0.002)
        return torch.full((16,), float(index))


model = nn.parallel.DistributedDataParallel(nn.Linear(16, 1))
for step, batch in enumerate(torch.utils.data.DataLoader(Images(), batch_size=4, num_workers=1)):
    model.zero_grad()
    model(batch).mean().backward()
    if step == 1:
        ready()
