/* Preloaded in front of Open MPI, it spoils one collective on one rank, as FAULT says. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int is_spoilt(const char* fault) {
    const char* chosen = getenv("FAULT");
    return chosen != NULL && strcmp(chosen, fault) == 0;
}

/* NOLINTBEGIN(readability-identifier-naming): the names are MPI's. */
int MPI_Allreduce(const void* values, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    int rank = 0;
    const int code = PMPI_Allreduce(values, result, count, type, op, comm);
    PMPI_Comm_rank(comm, &rank);
    if (is_spoilt("all_reduce") && rank == 1 && type == MPI_DOUBLE) ((double*)result)[count - 1] += 1;
    return code;
}

int MPI_Barrier(MPI_Comm comm) {
    return is_spoilt("barrier") ? MPI_SUCCESS : PMPI_Barrier(comm);
}
/* NOLINTEND(readability-identifier-naming) */
