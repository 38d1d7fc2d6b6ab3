#pragma once

#include <optional>
#include <span>

#include "model/process.hpp"
#include "node/target/memory.hpp"
#include "node/wait/socket_names.hpp"

namespace ranktop::wait {

/// Says what the threads of one process are blocked on. It neither stops nor disturbs them.
class WaitReader {
public:
    /// What is costly to find out, and stays true of the process.
    struct Known {
        SocketNames sockets;
        std::optional<bool> shares_our_clocks;
    };

    /// Sets `wait` for each thread that has a `tid` and is not running. It reads the target's memory, and so
    /// can block.
    void explain(const procfs::ProcessDir& process, target::Memory& memory, std::span<Thread> threads);

private:
    Known known_;
};

}  // namespace ranktop::wait
