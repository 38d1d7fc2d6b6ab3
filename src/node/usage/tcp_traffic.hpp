#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "model/usage.hpp"

namespace ranktop::usage {

/// The data that has crossed each TCP connection of our network namespace. Keep-alives and retransmissions do
/// not count. The kernel is asked once, at the first need, and asks for no privilege.
class TcpTraffic {
public:
    struct Connection {
        std::uint64_t bytes = 0;   ///< Received, plus sent and acknowledged.
        std::string stalled_peer;  ///< Empty while the peer answers, even if only to say that it has no room.
    };
    using ByInode = std::unordered_map<std::uint64_t, Connection>;

    /// Fills in `socket_bytes` and `stalled_peers`. Other kinds of socket add nothing.
    void describe(std::span<const std::uint64_t> socket_inodes, ProcessUsage& usage);

private:
    bool asked_ = false;
    std::optional<ByInode> connections_;
};

}  // namespace ranktop::usage
