// Only rank 0 is verbose, and its logging has a barrier that the others' reduction does not match.
// label: launcher=mpich size=3 verdict=hung culprits=0 certain
#include "stage.h"

namespace {

struct Integrator {
    bool verbose = false;

    double time_step(double limit) const {
        if (verbose) MPI_Barrier(MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &limit, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
        return limit;
    }
};

}  // namespace

int main() {
    const Integrator integrator{join_world() == 0};
    ready();
    printf("%g\n", integrator.time_step(0.01));
    return MPI_Finalize();
}
