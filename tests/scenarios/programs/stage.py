"""What the Python scenarios share."""

import os
import time


def ready():
    """Each rank calls this once, as it enters the state that the label describes."""
    os.write(1, b"ready\n")


def compute(seconds):
    """Uses the CPU for a time that does not depend on the machine's load."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pow(3, 5000, 1000003)


def join_gloo():
    """Joins the default group under torchrun or srun, and returns the rank."""
    import torch.distributed as dist

    rank = int(os.environ.get("RANK") or os.environ["SLURM_PROCID"])
    size = int(os.environ.get("WORLD_SIZE") or os.environ["SLURM_NTASKS"])
    dist.init_process_group("gloo", rank=rank, world_size=size)
    return rank
