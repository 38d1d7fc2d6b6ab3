# Rank 0's histogram is empty in one pass. Its reduction of nothing returns at once; the others' do not.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0 certain
from array import array

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def merge(bins):
    world.Allreduce(MPI.IN_PLACE, array("d", [1.0] * bins))
    world.Barrier()


for sweep in range(50):
    if sweep == 6:
        ready()
    merge(0 if (world.rank, sweep) == (0, 6) else 256)
