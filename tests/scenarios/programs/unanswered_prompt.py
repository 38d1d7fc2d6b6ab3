# Rank 0 asks a question that nobody sees.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0 quick spins
from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def may_overwrite(folder):
    return input(f"{folder} exists. Overwrite? ") == "y"


ready()
world.bcast(may_overwrite("results") if world.rank == 0 else None)
