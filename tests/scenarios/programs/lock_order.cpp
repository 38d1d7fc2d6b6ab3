// Two threads of rank 1 take two mutexes in opposite orders.
// label: launcher=mpich size=2 verdict=hung culprits=1 certain quick
#include <pthread.h>

#include <mutex>
#include <thread>

#include "stage.h"

namespace {

std::mutex mesh;
std::mutex output;
pthread_barrier_t both_started;

void update(std::mutex& first, std::mutex& second) {
    const std::lock_guard outer(first);
    if (pthread_barrier_wait(&both_started) != 0) ready();
    const std::lock_guard inner(second);
}

}  // namespace

int main() {
    if (join_world() == 1) {
        pthread_barrier_init(&both_started, nullptr, 2);
        std::thread writer([] { update(output, mesh); });
        update(mesh, output);
        writer.join();
    }
    ready();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
