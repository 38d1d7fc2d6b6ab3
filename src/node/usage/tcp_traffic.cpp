#include "node/usage/tcp_traffic.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "base/fd.hpp"

namespace ranktop::usage {
namespace {

using ByInode = std::unordered_map<std::uint64_t, std::uint64_t>;

// The states in which data can flow: ESTABLISHED, FIN_WAIT1, FIN_WAIT2 and CLOSE_WAIT.
constexpr unsigned flowing_states = 1U << 1 | 1U << 4 | 1U << 5 | 1U << 8;

/// Zero where `bytes` is too short, as the `tcp_info` of an older kernel is.
template <typename Record>
Record front_of(std::string_view bytes) {
    Record record{};
    std::memcpy(&record, bytes.data(), std::min(bytes.size(), sizeof record));
    return record;
}

void skip(std::string_view& bytes, std::size_t length) {
    bytes.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(length), bytes.size()));
}

void note_socket(std::string_view message, ByInode& bytes) {
    const auto inode = front_of<inet_diag_msg>(message).idiag_inode;
    for (skip(message, sizeof(inet_diag_msg)); !message.empty();) {
        const auto attribute = front_of<nlattr>(message);
        if (attribute.nla_len < sizeof attribute || attribute.nla_len > message.size()) return;
        if (attribute.nla_type == INET_DIAG_INFO) {
            const auto info = front_of<tcp_info>(message.substr(0, attribute.nla_len).substr(sizeof attribute));
            bytes[inode] = info.tcpi_bytes_received + info.tcpi_bytes_acked;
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
    ByInode bytes;
    std::array<char, 32768> buffer;
    for (ssize_t size = 0; (size = ::recv(link.get(), buffer.data(), buffer.size(), 0)) > 0;) {
        for (std::string_view rest(buffer.data(), static_cast<std::size_t>(size)); !rest.empty();) {
            const auto header = front_of<nlmsghdr>(rest);
            if (header.nlmsg_len < sizeof header || header.nlmsg_len > rest.size()) return std::nullopt;
            const auto body = rest.substr(0, header.nlmsg_len).substr(sizeof header);
            if (header.nlmsg_type == NLMSG_DONE && front_of<int>(body) == 0) return bytes;
            if (header.nlmsg_type != TCPDIAG_GETSOCK) return std::nullopt;
            note_socket(body, bytes);
            skip(rest, header.nlmsg_len);
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> TcpTraffic::bytes_of(std::span<const std::uint64_t> socket_inodes) {
    if (socket_inodes.empty()) return 0;
    if (!std::exchange(asked_, true)) bytes_ = dump();
    if (!bytes_) return std::nullopt;
    std::uint64_t sum = 0;
    for (const auto inode : socket_inodes) {
        if (const auto found = bytes_->find(inode); found != bytes_->end()) sum += found->second;
    }
    return sum;
}

}  // namespace ranktop::usage
