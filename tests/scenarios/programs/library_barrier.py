# Rank 0 is in MPI through a compiled library, so no line of Python names the call. Rank 1 sleeps for hours.
# label: launcher=openmpi4 size=2 verdict=hung culprits=1 spins
import ctypes
import time

from mpi4py import MPI
from stage import ready

library = ctypes.CDLL("libmpi.so.40")
solve = library.MPI_Barrier
handle = ctypes.c_void_p(MPI._handleof(MPI.COMM_WORLD))
ready()
if MPI.COMM_WORLD.rank == 1:
    time.sleep(9999)
solve(handle)
