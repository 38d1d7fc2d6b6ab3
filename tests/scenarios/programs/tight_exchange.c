// Two ranks do nothing but swap a buffer, in a program without symbols.
// label: launcher=mpich size=2 verdict=healthy stripped
#include "stage.h"

int main(void) {
    const int other = 1 - join_world();
    char block[2048] = {0};
    ready();
    for (;;) {
        MPI_Sendrecv_replace(block, sizeof block, MPI_BYTE, other, 1, other, 1, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
}
