#include "node/usage/tcp_traffic.hpp"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "base/fd.hpp"

namespace ranktop::usage {
namespace {

using ByInode = TcpTraffic::ByInode;

constexpr std::size_t max_stalled_peers = 16;

// ESTABLISHED, SYN_SENT, FIN_WAIT1, FIN_WAIT2 and CLOSE_WAIT.
constexpr unsigned flowing_states = 1U << 1 | 1U << 2 | 1U << 4 | 1U << 5 | 1U << 8;

/// Zero where `bytes` is too short, as the `tcp_info` of an older kernel is.
template <typename Record>
Record front_of(std::string_view bytes) {
    Record record{};
    bytes.copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
}

void skip(std::string_view& bytes, std::size_t length) {
    bytes.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(length), bytes.size()));
}

std::string peer_of(const inet_diag_msg& socket) {
    const auto* words = socket.id.idiag_dst;
    const bool mapped =
        socket.idiag_family == AF_INET6 && words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
    std::array<char, INET6_ADDRSTRLEN> text{};
    ::inet_ntop(mapped ? AF_INET : socket.idiag_family, mapped ? &words[3] : words, text.data(), text.size());
    return text.data();
}

/// Both counts go back to zero at any answer. Probes go out in place of data that cannot be sent.
bool is_stalled(const tcp_info& info) {
    return (info.tcpi_retransmits > 0 && info.tcpi_unacked > 0) || info.tcpi_probes > 1;
}

void note_socket(std::string_view message, ByInode& connections) {
    const auto socket = front_of<inet_diag_msg>(message);
    for (skip(message, sizeof(inet_diag_msg)); !message.empty();) {
        const auto attribute = front_of<nlattr>(message);
        if (attribute.nla_len < sizeof attribute || attribute.nla_len > message.size()) return;
        if (attribute.nla_type == INET_DIAG_INFO) {
            const auto info =
                front_of<tcp_info>(message.substr(0, attribute.nla_len).substr(sizeof attribute));
            connections[socket.idiag_inode] = {info.tcpi_bytes_received + info.tcpi_bytes_acked,
                                               is_stalled(info) ? peer_of(socket) : ""};
        }
        skip(message, attribute.nla_len);
    }
}

/// The older form of the request covers IPv4 and IPv6 in one walk of the kernel's table, which is the cost.
bool request_dump(const Fd& link) {
    struct {
        nlmsghdr header;
        inet_diag_req body;
    } request{};
    request.header = {.nlmsg_len = sizeof request,
                      .nlmsg_type = TCPDIAG_GETSOCK,
                      .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP};
    request.body.idiag_ext = 1U << (INET_DIAG_INFO - 1);
    request.body.idiag_states = flowing_states;
    return ::send(link.get(), &request, sizeof request, 0) == sizeof request;
}

std::optional<ByInode> dump() {
    const Fd link(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG));
    if (!link || !request_dump(link)) return std::nullopt;
    ByInode connections;
    std::array<char, 32768> buffer;
    for (ssize_t size = 0; (size = ::recv(link.get(), buffer.data(), buffer.size(), 0)) > 0;) {
        for (std::string_view rest(buffer.data(), static_cast<std::size_t>(size)); !rest.empty();) {
            const auto header = front_of<nlmsghdr>(rest);
            if (header.nlmsg_len < sizeof header || header.nlmsg_len > rest.size()) return std::nullopt;
            const auto body = rest.substr(0, header.nlmsg_len).substr(sizeof header);
            if (header.nlmsg_type == NLMSG_DONE && front_of<int>(body) == 0) return connections;
            if (header.nlmsg_type != TCPDIAG_GETSOCK) return std::nullopt;
            note_socket(body, connections);
            skip(rest, header.nlmsg_len);
        }
    }
    return std::nullopt;
}

}  // namespace

void TcpTraffic::describe(std::span<const std::uint64_t> socket_inodes, ProcessUsage& usage) {
    if (!socket_inodes.empty() && !std::exchange(asked_, true)) connections_ = dump();
    if (!socket_inodes.empty() && !connections_) return;
    std::uint64_t bytes = 0;
    std::set<std::string> peers;
    for (const auto inode : socket_inodes) {
        const auto found = connections_->find(inode);
        if (found == connections_->end()) continue;
        bytes += found->second.bytes;
        if (!found->second.stalled_peer.empty() && peers.size() < max_stalled_peers)
            peers.insert(found->second.stalled_peer);
    }
    usage.socket_bytes = bytes;
    usage.stalled_peers.assign(peers.begin(), peers.end());
}

}  // namespace ranktop::usage
