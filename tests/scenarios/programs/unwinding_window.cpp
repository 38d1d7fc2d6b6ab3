// Rank 1 throws, and on the way to its handler a destructor frees a window, which takes all ranks.
// The others go on to the step's reduction.
// label: launcher=openmpi5 size=3 verdict=hung culprits=1 certain late
#include <stdexcept>

#include "stage.h"

class SharedTable {
public:
    SharedTable() {
        MPI_Win_allocate_shared(4096, 8, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&cells_),
                                &window_);
    }
    ~SharedTable() { MPI_Win_free(&window_); }

private:
    double* cells_ = nullptr;
    MPI_Win window_ = MPI_WIN_NULL;
};

static void simulate(int rank) {
    const SharedTable opacities;
    double time_step = 1;
    for (int step = 0; step < 100; ++step) {
        if (step == 7) ready();
        if (step == 7 && rank == 1) throw std::domain_error("negative density");
        MPI_Allreduce(MPI_IN_PLACE, &time_step, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    }
}

int main() {
    try {
        simulate(join_world());
    } catch (const std::exception& error) {
        puts(error.what());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}
