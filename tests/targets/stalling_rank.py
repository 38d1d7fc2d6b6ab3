"""Advances until the file `stall` exists, then rank 1 waits at the pipe `gate`. Ends once `end` exists."""

import os
import time

from mpi4py import MPI

world = MPI.COMM_WORLD


def load(step):
    if world.rank == 1 and os.path.exists("stall"):
        with open("gate") as gate:
            gate.read()
        os.remove("stall")
    time.sleep(0.02)


os.write(1, b"ready\n")
for step in range(10**6):
    load(step)
    if world.allreduce(os.path.exists("end")):
        break
