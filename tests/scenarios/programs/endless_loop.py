# Rank 1's bisection asks for more precision than floats have, so its interval stops shrinking.
# label: launcher=openmpi5 size=3 verdict=hung culprits=1
from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


def square_root(target):
    low, high = 0.0, target
    while high - low > 1e-9:
        middle = (low + high) / 2
        if middle * middle < target:
            low = middle
        else:
            high = middle
    return low


ready()
world.allreduce(square_root(2e20 if world.rank == 1 else 2.0))
