# Rank 0 tokenises the corpus in memory before the others may start. It writes nothing.
# label: launcher=openmpi4 size=3 verdict=busy culprits=0 quick
from collections import Counter

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def build_vocabulary(documents):
    vocabulary = Counter()
    for document in range(documents):
        vocabulary.update(f"entry {document % 97} of the corpus ".split() * 200)
    return vocabulary


ready()
world.bcast(build_vocabulary(10**9) if world.rank == 0 else None)
