// All ranks sample on their own for hours, with no call, no output and no symbols.
// label: launcher=openmpi4 size=2 verdict=healthy stripped
#include <cstdint>

#include "stage.h"

int main() {
    std::uint64_t state = 1 + join_world();
    std::uint64_t hits = 0;
    ready();
    for (std::uint64_t draw = 0; draw < 10'000'000'000'000; ++draw) {
        state = state * 6364136223846793005U + 1;
        hits += state >> 63U;
    }
    MPI_Allreduce(MPI_IN_PLACE, &hits, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
