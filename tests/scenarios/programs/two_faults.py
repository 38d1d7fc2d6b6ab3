# Rank 1 takes a lock that it already holds, and rank 3 waits for a child whose output it does not read.
# label: launcher=openmpi4 size=4 verdict=hung culprits=1,3
import subprocess
import threading

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
registry = threading.Lock()


def register(names):
    with registry:
        if names:
            register(names[1:])


def list_samples():
    lister = subprocess.Popen(["seq", "1000000"], stdout=subprocess.PIPE)
    lister.wait()
    return lister.stdout.read()


ready()
if world.rank == 1:
    register(["encoder", "decoder"])
if world.rank == 3:
    list_samples()
world.Barrier()
