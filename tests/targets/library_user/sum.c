/* Prints the sum of all ranks' numbers. Built with OWN_MPI, it starts and ends MPI by itself. */
#include <ranktop/ranktop.h>
#include <stdio.h>

#ifdef OWN_MPI
#include <mpi.h>
#endif

int main(void) {
    const int32_t rank = ranktop_rank();
    int32_t sum = 0;
#ifdef OWN_MPI
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    if (ranktop_all_reduce(&rank, &sum, 1, RANKTOP_INT32, RANKTOP_SUM) != RANKTOP_OK) {
        fprintf(stderr, "%s\n", ranktop_error());
        return 1;
    }
    printf("{\"rank\":%d,\"size\":%d,\"sum\":%d}\n", rank, ranktop_world_size(), sum);
#ifdef OWN_MPI
    MPI_Finalize();
#endif
    return 0;
}
