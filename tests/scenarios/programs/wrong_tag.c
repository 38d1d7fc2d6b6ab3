// Rank 1 sends with one tag and rank 2 expects another. The other two wait for them in a barrier.
// label: launcher=openmpi4 size=4 verdict=hung culprits=1-2 certain stripped
#include "stage.h"

enum { pressure_tag = 20, velocity_tag = 21 };

int main(void) {
    const int rank = join_world();
    double face[32] = {0};
    ready();
    if (rank == 1) MPI_Ssend(face, 32, MPI_DOUBLE, 2, pressure_tag, MPI_COMM_WORLD);
    if (rank == 2) MPI_Recv(face, 32, MPI_DOUBLE, 1, velocity_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
