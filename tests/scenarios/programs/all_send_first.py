# Every rank sends its halo before it receives one. The halo has outgrown the library's buffers.
# label: launcher=openmpi5 size=3 verdict=hung culprits=0-2 certain quick
from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def swap_halo(halo):
    world.Send(halo, (world.rank - 1) % world.size, tag=5)
    world.Recv(halo, (world.rank + 1) % world.size, tag=5)


ready()
swap_halo(bytearray(3_000_000))
