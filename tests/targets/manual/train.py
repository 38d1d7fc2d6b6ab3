"""The manual's job: data-parallel training in which each rank reads a shard of its own at every step.

A shard holds the seconds that it takes to decode, so a test can slow one rank, or hang it with a named pipe.
"""

import os
import sys
import time

import torch
import torch.distributed as dist


def decode(sample):
    time.sleep(float(sample))
    return torch.randn(8, 16)


def load_batch(path):
    with open(path, "rb") as shard:
        return decode(shard.read())


def train_step(model, batch):
    model(batch).mean().backward()
    dist.all_reduce(model.weight.grad)


def train(folder):
    model = torch.nn.Linear(16, 1)
    for step in range(10**9):
        batch = load_batch(f"{folder}/shard-{dist.get_rank()}")
        train_step(model, batch)
        if step == 0:
            os.write(1, b"ready\n")


dist.init_process_group("gloo")
train(sys.argv[1])
