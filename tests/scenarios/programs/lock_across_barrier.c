// Rank 0 takes a file lock into a barrier, and rank 1 wants the lock before it joins: a cycle of two.
// label: launcher=openmpi4 size=2 verdict=hung culprits=0-1 certain
#include <fcntl.h>
#include <unistd.h>

#include "stage.h"

int main(void) {
    const int rank = join_world();
    const int index = open("index.db", O_RDWR | O_CREAT, 0600);
    if (rank == 0 && lockf(index, F_LOCK, 0) != 0) return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    ready();
    if (rank == 1 && lockf(index, F_LOCK, 0) != 0) return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
