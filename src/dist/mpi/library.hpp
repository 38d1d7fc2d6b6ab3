#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "dist/include/ranktop/ranktop.h"

namespace ranktop::dist {

/// The ways in which MPI libraries spell their handles.
enum class MpiFamily { standard_abi, open_mpi, mpich };

/// The calls of an MPI library that was loaded at run time, over all ranks. Those that give an int give MPI's
/// error code.
class Mpi {
public:
    using Request = std::intptr_t;

    struct World {
        int rank = 0;
        int size = 0;
    };

    Mpi() = default;
    Mpi(const Mpi&) = delete;
    Mpi& operator=(const Mpi&) = delete;
    virtual ~Mpi() = default;

    [[nodiscard]] virtual std::string version() const = 0;
    [[nodiscard]] virtual std::string path() const = 0;
    [[nodiscard]] virtual std::string describe(int error) const = 0;
    [[nodiscard]] virtual bool is_initialised() const = 0;
    [[nodiscard]] virtual bool is_finalised() const = 0;

    virtual int initialise() = 0;
    virtual int finalise() = 0;
    [[nodiscard]] virtual World world() const = 0;
    /// Moves to a communicator of our own, so that the program's is left as it is. All ranks must call it.
    virtual int isolate() = 0;
    /// Without this, an error ends the job.
    virtual int return_errors() = 0;

    virtual int barrier() = 0;
    virtual int broadcast(void* data, int bytes, int root) = 0;
    /// `result` may be `values`.
    virtual int all_reduce(const void* values, void* result, int count, ranktop_type type,
                           ranktop_operation operation) = 0;
    virtual int all_gather(const void* data, int bytes, void* result) = 0;

    virtual int start_send(const void* data, int bytes, int peer, int tag, Request& request) = 0;
    virtual int start_receive(void* data, int bytes, int peer, int tag, Request& request) = 0;
    virtual int test(Request& request, bool& done) = 0;
};

/// Tells what a library from dlopen is, or why it is no MPI that is known.
Result<MpiFamily> family_of(void* library);

/// Binds to the MPI whose symbols are global.
Result<std::unique_ptr<Mpi>> bind_mpi(MpiFamily family);

}  // namespace ranktop::dist
