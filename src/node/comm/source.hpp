#pragma once

#include "model/comm.hpp"
#include "node/comm/fetch.hpp"

namespace ranktop::comm {

/// Reads one library of one process, again and again.
class Source {
public:
    virtual ~Source() = default;

    /// Adds what the library holds now.
    virtual void read(Memory& memory, Comm& comm) = 0;
};

}  // namespace ranktop::comm
