// Rank 0 sleeps while the others wait for it in a barrier.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) int exchange(void) {
    return MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS;
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("ready %d %d\n", rank, getpid());
    fflush(stdout);
    if (rank == 0) sleep(3600);
    return exchange() ? MPI_Finalize() : 1;
}
