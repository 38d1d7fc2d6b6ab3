# Rank 2 skips one turn of a ring, and all stop on one line in different turns. That is both a cycle and a
# mismatch of tags that rank 2 began.
# label: launcher=openmpi5 size=3 verdict=hung culprits=0-2|2 certain
from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
left, right = (world.rank - 1) % world.size, (world.rank + 1) % world.size


def rotate(turn):
    world.Sendrecv(bytes(64), right, turn, bytearray(64), left, turn)


for turn in range(1000):
    if turn == 7:
        ready()
    if (world.rank, turn) != (2, 7):
        rotate(turn)
