"""Forks three gloo ranks for each case that is named, after one import of PyTorch. Ranks that a case does not
block sleep."""

import os
import signal
import sys

import torch
import torch.distributed as dist


def mismatch(rank, ready):
    for _ in range(10):
        dist.all_reduce(torch.ones(4))
    ready()
    if rank == 0:
        dist.all_reduce(torch.ones(4, 8, dtype=torch.bfloat16))
    elif rank == 1:
        dist.barrier()


def groups(rank, ready):
    pair, _unused = dist.new_group([0, 2], group_desc="a_pair_with_a_long_description"), dist.new_group()
    dist.broadcast(torch.ones(2, dtype=torch.int64), src=0)
    ready()
    if rank == 2:
        dist.all_reduce(torch.ones(1), group=pair)


def wrapped(rank, ready):
    """The ring has 16 entries."""
    other = dist.new_group()
    for _ in range(37):
        dist.all_reduce(torch.ones(1))
    if rank == 0:
        works = [dist.all_reduce(torch.ones(size), group=other, async_op=True) for size in range(1, 7)]
    for _ in range(3):
        dist.all_reduce(torch.ones(2))
    ready()
    if rank == 0:
        works[0].wait()


def working(rank, ready):
    """Collective N has N % 7 + 1 elements, so a torn read shows."""
    ready()
    for number in range(1, 10**9):
        dist.all_reduce(torch.ones(number % 7 + 1))


def roots(rank, ready):
    """Ranks 1 and 2 are ranks 0 and 1 of the groups. Rank 1 joins nothing."""
    pairs = [dist.new_group([1, 2]) for _ in range(4)]
    if rank == 2:
        tensor = torch.ones(3)
        works = [
            dist.broadcast(tensor, 1, group=pairs[0], async_op=True),
            dist.reduce(tensor, 2, group=pairs[1], async_op=True),
            dist.gather(tensor, [torch.ones(3), torch.ones(3)], 2, group=pairs[2], async_op=True),
            dist.scatter(tensor, None, 1, group=pairs[3], async_op=True),
        ]
    ready()
    if rank == 2:
        works[0].wait()


def messages(rank, ready):
    pair = dist.new_group([1, 2])
    ready()
    if rank == 0:
        _unawaited = dist.irecv(torch.ones(1), 1, tag=3)
        dist.recv(torch.ones(2), tag=4)
    elif rank == 1:
        dist.send(torch.ones(5), 2, group=pair, tag=6)
    else:
        dist.recv(torch.ones(5), 1, group=pair, tag=7)


def pipeline(rank, ready):
    ready()
    while True:
        if rank > 0:
            dist.recv(torch.ones(1), rank - 1)
        if rank < 2:
            dist.send(torch.ones(1), rank + 1)


def off(rank, ready):
    dist.barrier()
    ready()


def run(case, rank):
    os.environ["TORCH_FR_BUFFER_SIZE"] = {"wrapped": "16", "off": "0"}.get(case, "2000")
    store = dist.FileStore(f"store-{os.getppid()}-{case}", 3)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=3)
    globals()[case](rank, lambda: os.write(1, f"ready {rank} {os.getpid()} {case}\n".encode()))
    signal.pause()


os.environ["GLOO_SOCKET_IFNAME"] = "lo"
for name in sys.argv[1:]:
    for number in range(3):
        if os.fork() == 0:
            run(name, number)
os.wait()
