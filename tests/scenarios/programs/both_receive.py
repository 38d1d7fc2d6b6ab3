# The scheduler waits for a result, and its worker for a request. Rank 2 only waits for the scheduler.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0-1 certain
from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
REQUEST, RESULT, METRICS = 11, 12, 13


def scheduler():
    world.Recv(bytearray(256), source=1, tag=RESULT)


def worker():
    world.recv(source=0, tag=REQUEST)


def exporter():
    world.recv(source=0, tag=METRICS)


ready()
[scheduler, worker, exporter][world.rank]()
