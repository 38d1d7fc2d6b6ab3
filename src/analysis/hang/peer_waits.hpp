#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "model/snapshot.hpp"

namespace ranktop {

/// A call in which a thread waits for other ranks, or for a device that may be waiting for them.
struct PeerWait {
    enum class Shape {
        collective,
        send,
        receive,
        request,  ///< For what was started earlier, or for a call that cannot be named.
        polling,  ///< It returns at once, and the program asks again.
        device,
        startup,
        shutdown,
    };

    Shape shape = Shape::request;
    std::string_view library;  ///< `MPI`, `torch`, `NCCL`, `CUDA`.
    std::string operation;     ///< As its user knows it: `MPI_Allreduce`, `all_reduce`.
    std::size_t depth = 0;     ///< Of its frame. For a call of mpi4py, which has none, of the caller's.

    bool operator==(const PeerWait&) const = default;
};

/// Goes by native frames, by Python frames of known libraries, and failing those by the source line.
std::optional<PeerWait> peer_wait_of(const Stack& stack, const SourceLines* sources);

/// `x.recv()` may be a socket's, unless the thread is known to be inside MPI.
enum class Spelling { unmistakable, any };

/// The call of MPI or mpi4py that a line of bare code makes.
std::optional<PeerWait> peer_wait_in_code(std::string_view code, Spelling spelling = Spelling::unmistakable);

/// Whether the native frames show that the thread only waits to get the GIL back.
bool awaits_gil(const Stack& stack);

}  // namespace ranktop
