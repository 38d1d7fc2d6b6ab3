# The second host is throttled, so both of its ranks are late at every step.
# label: launcher=openmpi5 size=4 hosts=2 verdict=slow culprits=2-3
import socket

from mpi4py import MPI
from stage import compute, ready

world = MPI.COMM_WORLD
step_seconds = 0.3 if socket.gethostname() == "node02" else 0.02
world.Barrier()
ready()
for step in range(10**9):
    compute(step_seconds)
    world.allreduce(step)
