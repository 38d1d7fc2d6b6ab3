# The main thread of rank 1 is blocked on a future, whose thread compresses a large archive.
# label: launcher=openmpi5 size=2 verdict=busy culprits=1
import zlib
from concurrent.futures import ThreadPoolExecutor

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def compress(blocks):
    packed = 0
    for _ in range(blocks):
        packed += len(zlib.compress(bytes(range(256)) * 4096))
    return packed


ready()
if world.rank == 1:
    with ThreadPoolExecutor(1) as pool:
        pool.submit(compress, 10**8).result()
world.Barrier()
