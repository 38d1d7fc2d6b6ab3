# Rank 1 backs off for twenty seconds, as a service asked it to, and then the job goes on.
# label: launcher=openmpi4 size=2 verdict=busy culprits=1
import time

from mpi4py import MPI
from stage import compute, ready

world = MPI.COMM_WORLD


def back_off(seconds):
    time.sleep(seconds)


ready()
if world.rank == 1:
    back_off(20)
for step in range(10**9):
    world.allreduce(step)
    compute(0.05)
