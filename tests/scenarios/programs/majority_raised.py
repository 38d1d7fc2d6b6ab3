# Only rank 2's shard has labels. The others raise, and then wait for it to shut MPI down.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0-1 certain quick
from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def count_labels(shard):
    return world.allgather(len(shard["labels"]))


ready()
count_labels({"labels": [3, 1]} if world.rank == 2 else {})
