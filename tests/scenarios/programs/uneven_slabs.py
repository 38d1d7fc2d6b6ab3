# Filling a slab takes a collective for each plane, and the last rank's slab has one plane more.
# label: launcher=openmpi5 size=3 verdict=hung culprits=2 certain
from array import array

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def fill(planes):
    for plane in planes:
        world.Allreduce(MPI.IN_PLACE, array("i", [plane]), op=MPI.MAX)


world.Barrier()
ready()
fill(range(16 * world.rank // 3, 16 * (world.rank + 1) // 3))
world.Barrier()
