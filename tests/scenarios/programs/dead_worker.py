# Rank 2's decoder is killed, as if for memory, and the rank waits for its result for ever.
# The other ranks' decoders have finished, and are zombies too.
# label: launcher=openmpi4 size=3 verdict=hung culprits=2
import multiprocessing
import os
import signal

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def decode(results):
    if world.rank == 2:
        ready()
        os.kill(os.getpid(), signal.SIGKILL)
    results.send("image")


def next_image():
    ours, theirs = multiprocessing.Pipe(duplex=False)
    multiprocessing.get_context("fork").Process(target=decode, args=(theirs,)).start()
    return ours.recv()


next_image()
ready()
world.Barrier()
