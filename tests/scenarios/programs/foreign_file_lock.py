# A process left over from another run holds the lock on the cache that rank 1 needs.
# label: launcher=openmpi4 size=3 verdict=hung culprits=1 outsider=lock_holder
import fcntl

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def update_cache():
    with open("cache.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


ready()
if world.rank == 1:
    update_cache()
world.Barrier()
