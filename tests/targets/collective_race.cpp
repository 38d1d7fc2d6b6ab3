// Times each collective through ranktop and straight through MPI, in turn, in one job. Rank 0 prints a line
// for each: its name, then the lower quartile of the seconds of both.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <ranktop/ranktop.hpp>
#include <vector>

namespace {

constexpr double seconds_per_race = 2;

template <typename Call>
double lap(int calls, const Call& call) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double began = MPI_Wtime();
    for (int i = 0; i < calls; ++i) call();
    // The root of a broadcast may be done before the others are.
    MPI_Barrier(MPI_COMM_WORLD);
    return (MPI_Wtime() - began) / calls;
}

template <typename Ours, typename Direct>
void race(const char* name, int calls, const Ours& ours, const Direct& direct) {
    std::vector<double> our_laps;
    std::vector<double> direct_laps;
    const double end = MPI_Wtime() + seconds_per_race;
    for (int more = 1; more != 0; MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
        our_laps.push_back(lap(calls, ours));
        direct_laps.push_back(lap(calls, direct));
        more = MPI_Wtime() < end ? 1 : 0;
    }
    std::sort(our_laps.begin(), our_laps.end());
    std::sort(direct_laps.begin(), direct_laps.end());
    const auto quartile = our_laps.size() / 4;  // Other work on the machine only ever adds time.
    if (ranktop::rank() == 0) std::printf("%s\t%g\t%g\n", name, our_laps[quartile], direct_laps[quartile]);
}

void race_on(const std::string& size, int count, int calls) {
    const std::vector<double> ones(count, 1);
    std::vector<double> result(count);
    ranktop::all_reduce(ones.data(), result.data(), count);
    if (result.back() != ranktop::world_size()) throw std::runtime_error("the sum is wrong");
    race(("all-reduce of " + size).c_str(), calls,
         [&] { ranktop::all_reduce(ones.data(), result.data(), count); },
         [&] { MPI_Allreduce(ones.data(), result.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); });
    race(("broadcast of " + size).c_str(), calls, [&] { ranktop::broadcast(result.data(), count, 0); },
         [&] { MPI_Bcast(result.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD); });
}

}  // namespace

int main() {
    try {
        MPI_Init(nullptr, nullptr);
        race("barrier", 500, ranktop::barrier, [] { MPI_Barrier(MPI_COMM_WORLD); });
        race_on("8 bytes", 1, 500);
        race_on("1 MB", 1 << 17, 1);
        return MPI_Finalize();
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "%s\n", failure.what());
        return 1;
    }
}
