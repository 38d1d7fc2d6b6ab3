#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "node/procfs/process_dir.hpp"

namespace ranktop::wait {

struct NamedSocket {
    std::string name;
    bool listening = false;
};

/// Names the sockets of one process.
class SocketNames {
public:
    /// `ADDRESS:PORT` of a TCP socket's peer, or its own if it listens. Empty for any other socket.
    NamedSocket name_of(const procfs::ProcessDir& process, int descriptor, std::uint64_t inode);

private:
    std::unordered_map<std::uint64_t, NamedSocket> names_;
};

std::string endpoint_text(const std::string& address, int port);

}  // namespace ranktop::wait
