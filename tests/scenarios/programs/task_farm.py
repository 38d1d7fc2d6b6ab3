# Rank 0 hands out tasks, and so nearly always waits in one receive. That is the design, and tasks get done.
# label: launcher=openmpi4 size=3 verdict=healthy
from mpi4py import MPI
from stage import compute, ready

world = MPI.COMM_WORLD


def hand_out():
    for task in range(10**9):
        world.send(task, dest=world.recv(source=MPI.ANY_SOURCE))


def take_tasks():
    while True:
        world.send(world.rank, dest=0)
        task = world.recv(source=0)
        compute(0.1 + task % 3 * 0.02)


ready()
if world.rank == 0:
    hand_out()
else:
    take_tasks()
