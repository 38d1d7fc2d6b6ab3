// The network between two hosts starts to drop everything. Each rank waits for a message that was sent.
// label: launcher=openmpi4 size=2 hosts=2 verdict=hung culprits=none partition
#include "stage.h"

int main(void) {
    const int other = 1 - join_world();
    double edge[64] = {0};
    for (long step = 0;; ++step) {
        MPI_Sendrecv_replace(edge, 64, MPI_DOUBLE, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (step == 3) ready();
    }
}
