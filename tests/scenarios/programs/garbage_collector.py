# Rank 2 keeps a large graph, and collecting garbage over it delays every step.
# label: launcher=openmpi5 size=3 verdict=slow culprits=2 quick
import gc

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
graph = [[node] for node in range(600_000 if world.rank == 2 else 10)]
world.Barrier()
ready()
for step in range(10**9):
    gc.collect()
    world.allreduce(step)
