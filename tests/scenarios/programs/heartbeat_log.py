# Rank 2 waits on a queue whose producer has ended. On every rank a thread goes on logging heartbeats.
# label: launcher=openmpi5 size=3 verdict=hung culprits=2
import queue
import threading
import time

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
batches = queue.Queue()


def report_status():
    with open(f"status-{world.rank}.log", "w") as log:
        for beat in range(10**9):
            print(beat, time.time(), "alive", file=log, flush=True)
            time.sleep(0.1)


threading.Thread(target=report_status, daemon=True).start()
for batch in range(4 if world.rank == 2 else 5):
    batches.put(batch)
for step in range(5):
    if step == 4:
        ready()
    world.allreduce(batches.get())
