// What the C and C++ scenarios share.
#pragma once

#include <mpi.h>
#include <stdio.h>

// Each rank calls this once, as it enters the state that the label describes.
static inline void ready(void) {
    fputs("ready\n", stdout);
    fflush(stdout);
}

// Starts MPI, and returns the rank.
static inline int join_world(void) {
    int rank = 0;
    int provided = 0;
    MPI_Init_thread(0, 0, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}
