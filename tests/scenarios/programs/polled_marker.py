# Rank 1 polls for a file that nobody will write. Its count of attempts rises, and it logs each one.
# label: launcher=openmpi4 size=3 verdict=hung culprits=1 quick
import os
import time

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def await_staging(marker):
    attempts = 0
    while not os.path.exists(marker):
        attempts += 1
        print(f"no {marker} yet ({attempts})", flush=True)
        time.sleep(0.25)


ready()
if world.rank == 1:
    await_staging("staging.done")
world.Barrier()
