#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/procfs/process_dir.hpp"

namespace ranktop::procfs {

/// A listening or connected socket. IPv4 addresses are in their usual form even where IPv6 carries them.
struct TcpSocket {
    std::uint64_t inode = 0;
    bool listening = false;
    std::string address;
    int port = 0;
    std::string peer_address;
    int peer_port = 0;
};

/// All sockets of a process's network namespace. This takes the kernel milliseconds.
std::vector<TcpSocket> read_tcp_table(const ProcessDir& process);

/// The inode in the target of a link under fd/, if that is a socket.
std::optional<std::uint64_t> socket_inode(std::string_view link);

/// Empty for a family other than IPv4 and IPv6.
std::string address_text(const sockaddr& address);

/// The inodes of the sockets that a process has open, sorted.
std::vector<std::uint64_t> socket_inodes(const ProcessDir& process);

}  // namespace ranktop::procfs
