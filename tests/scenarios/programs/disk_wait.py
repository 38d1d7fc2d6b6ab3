# Rank 2 sleeps uninterruptibly, as on a dead file server. A spawn that cannot finish gives that state.
# label: launcher=openmpi4 size=3 verdict=hung culprits=2
import os

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def unpack(archive):
    os.posix_spawnp("cat", ["cat"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, archive, os.O_RDONLY, 0)])


if world.rank == 2:
    os.mkfifo("inputs.tar")
ready()
if world.rank == 2:
    unpack("inputs.tar")
world.Barrier()
