# At every step one rank has more to do, but each in turn, so none is a straggler.
# label: launcher=openmpi5 size=3 verdict=healthy
from mpi4py import MPI
from stage import compute, ready

world = MPI.COMM_WORLD
ready()
for panel in range(10**9):
    compute(0.09 if panel % world.size == world.rank else 0.03)
    world.Barrier()
