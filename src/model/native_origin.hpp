#pragma once

#include "model/stack.hpp"

namespace ranktop {

/// Whose code a native frame is.
enum class Origin {
    own,      ///< The user's program or library.
    runtime,  ///< The C library, the loader and a program's start-up code.
    mpi,      ///< An MPI library, or a transport beneath one.
    library,  ///< Anything else that was installed, the Python interpreter among it.
};

/// Judges by the name and the path of its library.
Origin origin_of(const Frame& frame);

/// Whether a native frame is a call into MPI, a collective library or a device's runtime, in which a thread
/// waits for others.
bool is_waiting_call(const Frame& frame);

}  // namespace ranktop
