#include "node/wait/socket_names.hpp"

#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <mutex>

#include <fmt/core.h>

#include "node/procfs/tcp_table.hpp"

namespace ranktop::wait {
namespace {

constexpr std::size_t max_names_kept = 1024;

bool may_be_tcp(const procfs::ProcessDir& process, int descriptor) {
    std::array<char, 32> protocol{};
    const auto path = fmt::format("/proc/{}/fd/{}", process.pid(), descriptor);
    return ::getxattr(path.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1) < 0 ||
           std::string_view(protocol.data()).starts_with("TCP");
}

/// The table takes milliseconds to read and is the same for all ranks, so the last one read is searched
/// first. Inodes are unique across network namespaces.
NamedSocket look_up(const procfs::ProcessDir& process, std::uint64_t inode) {
    static std::mutex mutex;
    static std::vector<procfs::TcpSocket> table;
    const std::scoped_lock lock(mutex);
    const auto find = [&] { return std::ranges::find(table, inode, &procfs::TcpSocket::inode); };
    if (find() == table.end()) table = procfs::read_tcp_table(process);
    const auto socket = find();
    if (socket == table.end()) return {};
    if (socket->listening) return {.name = endpoint_text(socket->address, socket->port), .listening = true};
    return {.name = endpoint_text(socket->peer_address, socket->peer_port)};
}

}  // namespace

NamedSocket SocketNames::name_of(const procfs::ProcessDir& process, int descriptor, std::uint64_t inode) {
    if (names_.size() > max_names_kept) names_.clear();
    const auto [entry, added] = names_.try_emplace(inode);
    if (added && may_be_tcp(process, descriptor)) entry->second = look_up(process, inode);
    return entry->second;
}

std::string endpoint_text(const std::string& address, int port) {
    return address.contains(':') ? fmt::format("[{}]:{}", address, port)
                                 : fmt::format("{}:{}", address, port);
}

}  // namespace ranktop::wait
