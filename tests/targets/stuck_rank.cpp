// Rank 0 sleeps while the others wait for it in a barrier.
#include <mpi.h>
#include <unistd.h>

#include <cstdio>

namespace solver {

template <typename Cell>
struct Grid {
    [[gnu::noipa]] bool exchange(const Cell&) const { return MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS; }
};

}  // namespace solver

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::printf("ready %d %d\n", rank, getpid());
    std::fflush(stdout);
    if (rank == 0) sleep(3600);
    return solver::Grid<double>().exchange(0) ? MPI_Finalize() : 1;
}
