"""A rank that waits under exactly 40 frames: asleep, or with the argument "spin" in an MPI barrier."""

import os
import sys
import time

FRAMES = 40


def wait():
    spin = sys.argv[1:] == ["spin"]
    if spin:
        from mpi4py import MPI
    os.write(1, f"ready {os.getpid()}\n".encode())
    if spin and MPI.COMM_WORLD.rank != 0:
        MPI.COMM_WORLD.Barrier()
    time.sleep(3600)


def descend(levels):
    if levels > 1:
        descend(levels - 1)
    else:
        wait()


descend(FRAMES - 2)
