# Rank 2's output goes to a log shipper that has stopped reading.
# label: launcher=openmpi5 size=3 verdict=hung culprits=2
import os
import sys

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def report(step):
    print(f"step {step}", "0.000 " * 500, flush=True)


world.Barrier()
ready()
if world.rank == 2:
    unread, shipper = os.pipe()
    os.dup2(shipper, sys.stdout.fileno())
for step in range(10**9):
    if world.rank == 2:
        report(step)
    world.Barrier()
