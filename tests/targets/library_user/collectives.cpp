// Prints its place, and what the collectives gave it. With an argument, the last rank fails between two of
// them.
#include <cstdio>
#include <ranktop/ranktop.hpp>

namespace {

using ranktop::Operation;

/// Each type must be the one that MPI takes it for: in width, in sign, and in being whole.
template <typename... Numbers>
std::string extremes(int rank) {
    const auto one = [rank](auto zero) {
        using Number = decltype(zero);
        const std::vector<Number> values{static_cast<Number>(rank == 0 ? -1 : 1), static_cast<Number>(rank),
                                         0};
        const auto most = ranktop::all_reduce(values, Operation::max);
        return std::to_string(static_cast<int>(most[1])) + (most[0] == 1 ? "s" : "u");
    };
    return (one(Numbers{}) + ...);
}

std::string operations(int rank) {
    std::string results;
    for (int operation = RANKTOP_SUM; operation <= RANKTOP_BITWISE_XOR; ++operation) {
        const auto values =
            ranktop::all_reduce(std::vector{rank * 4 + 3, rank}, static_cast<Operation>(operation));
        results += (results.empty() ? "[" : ",[") + std::to_string(values[0]) + ',' +
                   std::to_string(values[1]) + ']';
    }
    return results;
}

int run(bool fails) {
    const int rank = ranktop::rank();
    const int last = ranktop::world_size() - 1;
    ranktop::barrier();
    if (fails && rank == last) return 7;
    const auto greeting = ranktop::broadcast(rank == last ? "from " + ranktop::host() : std::string(), last);
    const double half = ranktop::all_reduce(0.5);
    const auto types = extremes<std::int8_t, std::int16_t, int, long, float, double>(rank);
    const auto top = ranktop::all_reduce(std::uint8_t{100}) + ranktop::all_reduce(std::uint16_t{1000}) +
                     ranktop::all_reduce(100000U) + ranktop::all_reduce(std::uint64_t{1} << 40);
    const auto results = operations(rank);
    std::printf(
        R"({"rank":%d,"local_rank":%d,"source":"%s","node":%d,"nodes":%d,"greeting":"%s","halves":%g,)"
        R"("types":"%s","unsigned":%llu,"operations":[%s]})"
        "\n",
        rank, ranktop::local_rank(), ranktop::source_of("rank").c_str(), ranktop::node_index().value_or(-1),
        ranktop::num_nodes().value_or(-1), greeting.c_str(), half, types.c_str(),
        static_cast<unsigned long long>(top), results.c_str());
    return std::fflush(stdout);
}

}  // namespace

int main(int count, char** /*arguments*/) {
    try {
        return run(count > 1);
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "%s\n", failure.what());
        return 1;
    }
}
