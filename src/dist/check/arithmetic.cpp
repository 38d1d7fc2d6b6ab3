#include "dist/check/arithmetic.hpp"

#include <cstdint>
#include <numeric>
#include <vector>

namespace ranktop::dist {
namespace {

/// Libraries use other algorithms for long messages than for short ones.
constexpr int long_count = 16 << 10;

bool broadcast_is_right(Mpi& mpi, int count, int root) {
    std::vector<std::uint32_t> expected(count);
    for (int i = 0; i < count; ++i) expected[i] = (i + root + 1U) * 2654435761U;
    auto got = mpi.world().rank == root ? expected : std::vector<std::uint32_t>(count);
    return mpi.broadcast(got.data(), count * static_cast<int>(sizeof got[0]), root) == 0 && got == expected;
}

/// Rank r gives r + i as item i.
template <typename Number>
bool reduction_is_right(Mpi& mpi, int count, ranktop_type type, ranktop_operation operation) {
    const auto [rank, size] = mpi.world();
    std::vector<Number> values(count);
    std::vector<Number> got(count, -1);
    std::iota(values.begin(), values.end(), static_cast<Number>(rank));
    bool right = mpi.all_reduce(values.data(), got.data(), count, type, operation) == 0;
    for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t sum = i * size + std::int64_t{size} * (size - 1) / 2;
        const auto expected = operation == RANKTOP_SUM ? sum : operation == RANKTOP_MIN ? i : i + size - 1;
        right &= got[i] == static_cast<Number>(expected);
    }
    return right;
}

}  // namespace

// No result may keep a rank from the calls after it, or the others would wait for it.
bool broadcasts_are_right(Mpi& mpi) {
    bool right = broadcast_is_right(mpi, 1, 0);
    right &= broadcast_is_right(mpi, long_count, mpi.world().size - 1);
    return right;
}

bool reductions_are_right(Mpi& mpi) {
    bool right = reduction_is_right<std::int64_t>(mpi, 1, RANKTOP_INT64, RANKTOP_SUM);
    right &= reduction_is_right<std::int32_t>(mpi, 16, RANKTOP_INT32, RANKTOP_MIN);
    right &= reduction_is_right<float>(mpi, 16, RANKTOP_FLOAT, RANKTOP_MAX);
    right &= reduction_is_right<double>(mpi, long_count / 2, RANKTOP_DOUBLE, RANKTOP_SUM);
    return right;
}

bool gathering_is_right(Mpi& mpi) {
    const auto [rank, size] = mpi.world();
    std::vector<int> expected(size);
    std::vector<int> got(size, -1);
    std::iota(expected.begin(), expected.end(), 0);
    return mpi.all_gather(&rank, sizeof rank, got.data()) == 0 && got == expected;
}

}  // namespace ranktop::dist
