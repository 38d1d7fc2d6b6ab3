#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

namespace ranktop::usage {

/// The data that has crossed each TCP connection of our network namespace. Keep-alives and retransmissions do
/// not count. The kernel is asked once, at the first need, and asks for no privilege.
class TcpTraffic {
public:
    /// Bytes received, plus bytes sent and acknowledged. Other kinds of socket add nothing.
    std::optional<std::uint64_t> bytes_of(std::span<const std::uint64_t> socket_inodes);

private:
    using ByInode = std::unordered_map<std::uint64_t, std::uint64_t>;

    bool asked_ = false;
    std::optional<ByInode> bytes_;
};

}  // namespace ranktop::usage
