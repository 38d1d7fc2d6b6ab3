# Rank 0 waits for a shell, which waits for a program that works.
# label: launcher=openmpi4 size=2 verdict=busy culprits=0 quick
import subprocess

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def verify_download():
    subprocess.run("head -c 4000G /dev/zero | sha256sum", shell=True, check=True)


ready()
if world.rank == 0:
    verify_download()
world.Barrier()
