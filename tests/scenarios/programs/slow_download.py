# Rank 0 fetches weights into memory from a slow server. It is nearly always blocked on the socket.
# label: launcher=openmpi4 size=2 verdict=busy culprits=0 outsider=slow_server
from http.client import HTTPConnection

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def fetch_weights():
    hub = HTTPConnection("127.0.0.1", 8642)
    hub.request("GET", "/weights")
    return hub.getresponse().read()


ready()
world.bcast(fetch_weights() if world.rank == 0 else None)
