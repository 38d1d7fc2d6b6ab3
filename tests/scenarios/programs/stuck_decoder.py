# One of rank 1's two loader workers meets a cut-off clip, and reads on from a decoder that wants more input.
# label: launcher=srun size=2 hosts=2 verdict=hung culprits=1 late
import subprocess

import torch
import torch.distributed as dist
from stage import join_gloo, ready

rank = join_gloo()
FRAME_BYTES = 64


class Clips(torch.utils.data.Dataset):
    def __len__(self):
        return 1000

    def __getitem__(self, index):
        clip = bytes(10 if (rank, index) == (1, 9) else FRAME_BYTES)
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as decoder:
            decoder.stdin.write(clip)
            decoder.stdin.flush()
            return torch.tensor(list(decoder.stdout.read(FRAME_BYTES)))


for step, batch in enumerate(torch.utils.data.DataLoader(Clips(), batch_size=2, num_workers=2)):
    dist.all_reduce(batch.sum())
    if step == 3:
        ready()
