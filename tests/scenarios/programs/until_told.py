# Ranks 1 and 2 compute and swap results until rank 0, which only keeps the time, tells them to stop.
# label: launcher=openmpi4 size=3 verdict=healthy
import time

from mpi4py import MPI
from stage import compute, ready

world = MPI.COMM_WORLD


def search(buddy):
    stop = world.Irecv(bytearray(1), source=0, tag=1)
    while not stop.Test():
        compute(0.02)
        world.sendrecv("best", dest=buddy, source=buddy)
        time.sleep(0.05)


ready()
if world.rank == 0:
    time.sleep(3600)
else:
    search(3 - world.rank)
