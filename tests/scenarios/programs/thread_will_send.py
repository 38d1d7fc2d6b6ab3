# Rank 0 awaits a summary that rank 1 is still making in a thread, while its main thread is in the barrier.
# label: launcher=openmpi4 size=2 verdict=busy culprits=1
import threading

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def summarise():
    world.send(sum(row * row for row in range(10**11)), dest=0)


if world.rank == 1:
    threading.Thread(target=summarise).start()
ready()
if world.rank == 0:
    world.recv(source=1)
world.Barrier()
