// The part of the C interface that uses MPI.
#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstring>

#include <fmt/core.h>

#include "dist/interface/status.hpp"
#include "dist/mpi/loading.hpp"
#include "dist/own_job.hpp"

namespace ranktop::dist {
namespace {

/// MPI counts in an int.
constexpr std::size_t max_piece_bytes = std::size_t{1} << 30;
constexpr std::array<std::size_t, 10> type_sizes{1, 1, 2, 2, 4, 4, 8, 8, 4, 8};

/// Spares every collective but the first the look at the variables, and the locks.
std::atomic<Mpi*> running = nullptr;

ranktop_status start() {
    const auto mpi = OwnJob::instance().started_mpi();
    if (!mpi) return refuse(RANKTOP_FAILED, mpi.error());
    running = *mpi;
    return RANKTOP_OK;
}

/// `together` gives MPI's error code. `alone` stands in for it in a job of one rank.
template <typename Together, typename Alone>
ranktop_status collective(const char* call, const Together& together, const Alone& alone) {
    return guarded([&] {
        if (running.load(std::memory_order_acquire) == nullptr) {
            const auto position = OwnJob::instance().position();
            if (!position) return refuse(RANKTOP_BAD_INPUT, position.error());
            if (position->is_alone()) return alone();
            if (const auto status = start(); status != RANKTOP_OK) return status;
        }
        auto& mpi = *running.load(std::memory_order_acquire);
        const int code = together(mpi);
        return code == 0 ? RANKTOP_OK : refuse(RANKTOP_FAILED, check_mpi(mpi, code, call).error());
    });
}

/// Calls `piece(first, count)` until all items are done or it gives an error.
template <typename Piece>
int in_pieces(std::size_t count, std::size_t most, const Piece& piece) {
    int code = 0;
    for (std::size_t first = 0; first < count && code == 0; first += most)
        code = piece(first, static_cast<int>(std::min(most, count - first)));
    return code;
}

ranktop_status copy(const void* from, std::size_t bytes, void* to) {
    if (bytes > 0) std::memmove(to, from, bytes);
    return RANKTOP_OK;
}

}  // namespace
}  // namespace ranktop::dist

using namespace ranktop;
using namespace ranktop::dist;

int ranktop_mpi_expected() {
    const auto ask = [] {
        const auto position = OwnJob::instance().position();
        return position && expects_mpi(Environment::of_this_process(), *position) ? RANKTOP_OK
                                                                                  : RANKTOP_UNKNOWN;
    };
    return running != nullptr || guarded(ask) == RANKTOP_OK ? 1 : 0;
}

ranktop_status ranktop_mpi_start() {
    return guarded(start);
}

ranktop_status ranktop_mpi_version(const char** version) {
    return guarded([&] {
        const auto mpi = OwnJob::instance().loaded_mpi();
        if (!mpi) return refuse(RANKTOP_FAILED, mpi.error());
        *version = lend((*mpi)->version());
        return RANKTOP_OK;
    });
}

ranktop_status ranktop_barrier() {
    return collective("MPI_Barrier", [](Mpi& mpi) { return mpi.barrier(); }, [] { return RANKTOP_OK; });
}

ranktop_status ranktop_broadcast(void* data, size_t bytes, int root) {
    const auto together = [&](Mpi& mpi) {
        return in_pieces(bytes, max_piece_bytes, [&](std::size_t first, int count) {
            return mpi.broadcast(static_cast<char*>(data) + first, count, root);
        });
    };
    return collective("MPI_Bcast", together, [&] {
        return root == 0
                   ? RANKTOP_OK
                   : refuse(RANKTOP_BAD_INPUT, {fmt::format("the root is {} in a job of one rank", root)});
    });
}

ranktop_status ranktop_all_reduce(const void* values, void* result, size_t count, ranktop_type type,
                                  ranktop_operation operation) {
    const unsigned last_operation = type < RANKTOP_FLOAT ? RANKTOP_BITWISE_XOR : RANKTOP_MAX;
    if (static_cast<unsigned>(type) >= type_sizes.size() || static_cast<unsigned>(operation) > last_operation)
        return refuse(RANKTOP_BAD_INPUT, {"all-reduce has no such operation on such a type",
                                          "logical and bitwise operations take integers"});
    const auto size = type_sizes[type];
    const auto together = [&](Mpi& mpi) {
        return in_pieces(count, max_piece_bytes / sizeof(double), [&](std::size_t first, int items) {
            return mpi.all_reduce(static_cast<const char*>(values) + first * size,
                                  static_cast<char*>(result) + first * size, items, type, operation);
        });
    };
    return collective("MPI_Allreduce", together, [&] { return copy(values, count * size, result); });
}

ranktop_status ranktop_all_gather(const void* data, size_t bytes, void* result) {
    if (bytes > INT_MAX)
        return refuse(RANKTOP_BAD_INPUT, {"all-gather takes less than 2 GiB from each rank"});
    return collective(
        "MPI_Allgather", [&](Mpi& mpi) { return mpi.all_gather(data, static_cast<int>(bytes), result); },
        [&] { return copy(data, bytes, result); });
}
