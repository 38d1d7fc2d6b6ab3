# A pool worker of rank 2 crashes in a parser. The pool replaces it, and waits for the lost task for ever.
# label: launcher=openmpi5 size=3 verdict=hung culprits=2 late
import multiprocessing
import os

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
rank = world.rank


def count_atoms(index):
    if (rank, index) == (2, 5):
        os._exit(139)
    return index * 3


with multiprocessing.get_context("fork").Pool(2) as pool:
    ready()
    counts = pool.map(count_atoms, range(16))
world.allgather(counts)
