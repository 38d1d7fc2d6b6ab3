# Rank 1 spends many minutes in one call of a compiled library. No Python variable changes meanwhile.
# label: launcher=openmpi5 size=2 verdict=busy culprits=1
import hashlib

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def derive_key():
    return hashlib.pbkdf2_hmac("sha512", b"dataset", b"salt", 2_000_000_000)


ready()
world.bcast(derive_key() if world.rank == 1 else None, root=1)
