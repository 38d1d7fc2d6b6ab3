# Rank 0 forks while another thread holds the cache's lock. The child's copy is never released.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0
import multiprocessing
import threading

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
cache_lock, refreshing, forked = threading.Lock(), threading.Event(), threading.Event()


def refresh_cache():
    with cache_lock:
        refreshing.set()
        forked.wait()


def read_cache():
    ready()
    with cache_lock:
        pass


if world.rank == 0:
    threading.Thread(target=refresh_cache).start()
    refreshing.wait()
    reader = multiprocessing.get_context("fork").Process(target=read_cache)
    reader.start()
    forked.set()
    reader.join()
ready()
world.Barrier()
