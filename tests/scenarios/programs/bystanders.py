# Rank 1 waits for a stuck command. A thread and a child that gather statistics go on beside it.
# label: launcher=openmpi4 size=2 verdict=hung culprits=1
import os
import subprocess
import threading
import time

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def sample():
    samples = 0
    while True:
        samples += 1
        os.getloadavg()
        time.sleep(0.5)


if world.rank == 1:
    threading.Thread(target=sample, daemon=True).start()
    subprocess.Popen(["sh", "-c", "while :; do cat /proc/stat >stats.log; sleep 1; done"])
    os.mkfifo("archive")
ready()
if world.rank == 1:
    subprocess.run(["sh", "-c", "cat archive; true"])
world.Barrier()
