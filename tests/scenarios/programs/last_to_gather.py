# Rank 0 gathers the results. Rank 1 has handed in its own and finished, and rank 2 is still working.
# label: launcher=openmpi4 size=3 verdict=busy culprits=2
import array

from mpi4py import MPI
from stage import compute, ready

world = MPI.COMM_WORLD
ready()
if world.rank == 2:
    compute(600)
world.Gather(array.array("i", [world.rank]), array.array("i", [0] * world.size), root=0)
