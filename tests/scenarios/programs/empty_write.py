# Rank 1 has no particles, so it skips the collective write and runs ahead to close the file.
# label: launcher=openmpi4 size=3 verdict=hung culprits=1 certain quick
from array import array

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def write_particles(particles):
    if not particles:
        return
    world.Allreduce(MPI.IN_PLACE, array("l", [len(particles)]))


def close_file():
    world.Barrier()


ready()
write_particles([] if world.rank == 1 else [0.5, 1.5])
close_file()
