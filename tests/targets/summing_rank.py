"""Computes and exchanges numbers by "mpi" or "gloo", in like rounds, until the file `end` exists.

Each step depends on every bit of those before. In the end it prints the distinct digests of its rounds.
"""

import hashlib
import os
import struct
import sys


def join_mpi():
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    return world.rank, world.allgather


def join_gloo():
    import torch
    import torch.distributed as dist

    torch.set_num_threads(1)
    rank, size = int(os.environ["SLURM_PROCID"]), int(os.environ["SLURM_NTASKS"])
    os.environ["GLOO_SOCKET_IFNAME"] = "eth0"
    store = dist.FileStore(f"store-{os.environ['SLURM_JOB_ID']}", size)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)

    def gather(numbers):
        parts = [torch.zeros(len(numbers), dtype=torch.float64) for _ in range(size)]
        dist.all_gather(parts, torch.tensor(numbers, dtype=torch.float64))
        return [part.tolist() for part in parts]

    return rank, gather


def compute(seed):
    """Long enough without a pause that a profiler may stop the thread for its native frames."""
    value = seed
    for _ in range(1_000_000):
        value = 3.99 * value * (1 - value)
    return value


def run_round():
    digest, seed = hashlib.sha256(), 0.25
    for _ in range(4):
        values = [part[0] for part in gather([compute(seed / (rank + 1))])]
        digest.update(struct.pack(f"{len(values)}d", *values))
        seed = sum(values) / len(values)
    return digest.hexdigest()


rank, gather = {"mpi": join_mpi, "gloo": join_gloo}[sys.argv[1]]()
digests = {run_round()}
os.write(1, f"ready {rank} {os.uname().nodename} {os.getpid()}\n".encode())
while not any(vote for (vote,) in gather([float(os.path.exists("end"))])):
    digests.add(run_round())
os.write(1, f"result {' '.join(sorted(digests))}\n".encode())
