# On the second host the scratch files cannot be opened, which blocks both of its ranks.
# label: launcher=srun size=4 hosts=2 verdict=hung culprits=2-3 quick
import os
import socket
from pathlib import Path

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD
shard = Path(f"/tmp/shard-{world.rank}")


def load(path):
    with open(path, "rb") as file:
        return file.read()


if socket.gethostname() == "node02":
    os.mkfifo(shard)
else:
    shard.write_bytes(bytes(100))
ready()
world.allreduce(len(load(shard)))
