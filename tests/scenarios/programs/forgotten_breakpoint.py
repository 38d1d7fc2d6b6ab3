# Rank 0 reaches a breakpoint that was left in the code.
# label: launcher=openmpi5 size=2 verdict=hung culprits=0
import pdb

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def check(loss):
    if loss > 100:
        pdb.set_trace()
    return loss


ready()
world.allreduce(check(512.0 if world.rank == 0 else 0.7))
