// Rank 0 searches alone for a partition that the other waits to be sent.
// label: launcher=mpich size=2 verdict=busy culprits=0
#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "stage.h"

namespace {

int cheapest_cut() {
    std::array<int, 18> order{};
    std::iota(order.begin(), order.end(), 0);
    int best = 1000;
    while (std::next_permutation(order.begin(), order.end())) {
        best = std::min(best, std::abs(order[3] * order[17] - order[9] * order[16]));
    }
    return best;
}

}  // namespace

int main() {
    const int rank = join_world();
    ready();
    int cut = rank == 0 ? cheapest_cut() : 0;
    MPI_Bcast(&cut, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
