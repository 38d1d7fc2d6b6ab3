# A loop of nothing but one collective, with no counter. Every look shows the same stack.
# label: launcher=openmpi4 size=2 verdict=healthy quick spins
from array import array

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
state = array("d", [1.0] * 64)
ready()
while True:
    world.Allreduce(MPI.IN_PLACE, state, op=MPI.MAX)
