// The ranks append to one file in turn. Rank 0 is done, rank 1 writes, and rank 2 waits for the baton.
// label: launcher=mpich size=3 verdict=busy culprits=1 late
#include "stage.h"

static void append_orbits(long particles) {
    FILE* file = fopen("orbits.txt", "a");
    for (long particle = 0; particle < particles; ++particle) {
        double position = 1.0 / (double)(particle + 2);
        for (int step = 0; step < 20000; ++step) position = 3.9 * position * (1 - position);
        fprintf(file, "%ld %.17g\n", particle, position);
    }
    fclose(file);
}

int main(void) {
    const int rank = join_world();
    int baton = 0;
    ready();
    if (rank > 0) MPI_Recv(&baton, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    append_orbits(rank == 0 ? 10 : 10000000);
    if (rank < 2) MPI_Send(&baton, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
