# Ranks 1 and 2 swap keep-alives while they poll for orders. Rank 0 takes a lock that it already holds.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0
import threading
import time

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
plan_lock = threading.Lock()


def make_plan():
    with plan_lock:
        return list(range(world.size))


def send_orders():
    with plan_lock:
        world.send(make_plan(), dest=1, tag=3)


def await_orders(buddy):
    request = world.Irecv(bytearray(64), source=0, tag=3)
    while not request.Test():
        world.sendrecv("alive", dest=buddy, sendtag=9, source=buddy, recvtag=9)
        time.sleep(0.1)


ready()
if world.rank == 0:
    send_orders()
else:
    await_orders(3 - world.rank)
