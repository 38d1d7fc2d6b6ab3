# Rank 0 cannot parse the settings that the others wait to be sent.
# label: launcher=openmpi5 size=3 verdict=hung culprits=0 certain
import json

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def share_settings(text):
    return world.bcast(json.loads(text) if world.rank == 0 else None)


ready()
share_settings('{"steps": 100,}')
