// On two hosts, each rank hands equal tiles to threads that live for one step, waits for them, and reduces.
// label: launcher=srun size=2 hosts=2 verdict=healthy late
#include <future>

#include "stage.h"

static double integrate_tile(double start) {
    double sum = 0;
    for (int cell = 0; cell < 20000000; ++cell) sum += 1 / (start + cell);
    return sum;
}

int main() {
    const int rank = join_world();
    double energy = 1;
    ready();
    while (energy > 0) {
        auto upper = std::async(std::launch::async, integrate_tile, energy + rank);
        auto lower = std::async(std::launch::async, integrate_tile, energy + rank + 2);
        const double local = upper.get() + lower.get();
        MPI_Allreduce(&local, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
