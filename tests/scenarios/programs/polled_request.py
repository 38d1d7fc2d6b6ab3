# Ranks 1 and 2 count their polls of a receive. Its sender, rank 0, joins a thread that waits for it.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0
import threading

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def stop_prefetcher():
    stop = threading.Event()
    prefetcher = threading.Thread(target=stop.wait)
    prefetcher.start()
    prefetcher.join()
    stop.set()


def await_orders():
    request, polls = world.Irecv(bytearray(8), source=0, tag=3), 0
    while not request.Test():
        polls += 1


ready()
if world.rank == 0:
    stop_prefetcher()
else:
    await_orders()
