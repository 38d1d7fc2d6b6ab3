# A signal stops rank 0 in the middle of a loop. All ranks show the same line.
# label: launcher=openmpi5 size=3 verdict=hung culprits=0 quick
import os
import signal
import threading
from array import array

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
energy = array("d", [0.0])


def suspend():
    ready()
    os.kill(os.getpid(), signal.SIGSTOP)


if world.rank == 0:
    threading.Timer(0.2, suspend).start()
else:
    ready()
while True:
    world.Allreduce(MPI.IN_PLACE, energy)
