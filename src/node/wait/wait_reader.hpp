#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "base/clock.hpp"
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
    /// can block. `rested` are the threads that have not run since the last call, in rising order.
    void explain(const procfs::ProcessDir& process, target::Memory& memory, std::span<Thread> threads,
                 std::span<const int> rested = {});

private:
    /// A wait that nothing can change unless its thread runs.
    struct Lasting {
        Wait wait;
        Clock::time_point read_at;
    };

    Known known_;
    std::unordered_map<int, Lasting> lasting_;
};

}  // namespace ranktop::wait
