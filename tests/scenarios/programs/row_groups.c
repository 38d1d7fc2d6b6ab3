// Rank 3 waits for a signal. Rank 2 waits for it in their row's communicator, and the other row for both.
// label: launcher=openmpi5 size=4 hosts=2 verdict=hung culprits=3
#include <unistd.h>

#include "stage.h"

int main(void) {
    const int rank = join_world();
    MPI_Comm row = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, -rank, &row);
    double norm = 1;
    ready();
    if (rank == 3) pause();
    MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_SUM, row);
    MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return MPI_Finalize();
}
