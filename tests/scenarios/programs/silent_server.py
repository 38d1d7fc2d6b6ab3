# Rank 0 registers the run with a tracking server, which takes the request and never answers.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0 outsider=silent_server
from http.client import HTTPConnection

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def register_run():
    tracker = HTTPConnection("127.0.0.1", 8642)
    tracker.request("GET", "/runs/new")
    return tracker.getresponse().read()


ready()
world.bcast(register_run() if world.rank == 0 else None)
