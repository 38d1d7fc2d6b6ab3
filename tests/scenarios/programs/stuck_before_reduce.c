// Rank 1 has added its share and finished. Rank 2 waits for input, so the root's reduction never ends.
// label: launcher=mpich size=3 verdict=hung culprits=2
#include <mpi.h>
#include <unistd.h>

#include "stage.h"

int main(int count, char** arguments) {
    int rank = 0;
    int sum = 0;
    int ends[2];
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ready();
    if (rank == 2 && (pipe(ends) != 0 || read(ends[0], &sum, 1) != 1)) return 1;
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
