#include "node/procfs/tcp_table.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace ranktop::procfs {
namespace {

constexpr std::string_view established_state = "01";
constexpr std::string_view listening_state = "0A";

/// The kernel prints an address as 32-bit words in the host's byte order.
std::string address_of(std::string_view endpoint) {
    const auto hex = endpoint.substr(0, endpoint.find(':'));
    if (hex.size() != 8 && hex.size() != 32) return {};
    std::array<std::uint32_t, 4> words{};
    for (std::size_t i = 0; i < hex.size() / 8; ++i) {
        words[i] = parse_number<std::uint32_t>(hex.substr(8 * i, 8), 16).value_or(0);
    }
    const bool mapped = hex.size() == 32 && words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
    std::array<char, INET6_ADDRSTRLEN> text{};
    ::inet_ntop(hex.size() == 8 || mapped ? AF_INET : AF_INET6, &words[mapped ? 3 : 0], text.data(),
                text.size());
    return text.data();
}

int port_of(std::string_view endpoint) {
    return parse_number<std::uint16_t>(endpoint.substr(endpoint.find(':') + 1), 16).value_or(0);
}

/// Parses net/tcp or net/tcp6.
std::vector<TcpSocket> parse_tcp_table(std::string_view text) {
    std::vector<TcpSocket> sockets;
    for (const auto line : split(text, '\n')) {
        const auto words = split_words(line);
        if (words.size() < 10 || (words[3] != established_state && words[3] != listening_state)) continue;
        sockets.push_back({.inode = parse_number<std::uint64_t>(words[9]).value_or(0),
                           .listening = words[3] == listening_state,
                           .address = address_of(words[1]),
                           .port = port_of(words[1]),
                           .peer_address = address_of(words[2]),
                           .peer_port = port_of(words[2])});
    }
    return sockets;
}

}  // namespace

std::vector<TcpSocket> read_tcp_table(const ProcessDir& process) {
    return parse_tcp_table(process.read("net/tcp").value_or("") + process.read("net/tcp6").value_or(""));
}

std::optional<std::uint64_t> socket_inode(std::string_view link) {
    constexpr std::string_view prefix = "socket:[";
    if (!link.starts_with(prefix)) return std::nullopt;
    return parse_number<std::uint64_t>(link.substr(prefix.size(), link.size() - prefix.size() - 1));
}

std::string address_text(const sockaddr& address) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (address.sa_family == AF_INET) {
        ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in&>(address).sin_addr, text.data(),
                    text.size());
    } else if (address.sa_family == AF_INET6) {
        ::inet_ntop(AF_INET6, &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr, text.data(),
                    text.size());
    }
    return text.data();
}

std::vector<std::uint64_t> socket_inodes(const ProcessDir& process) {
    std::vector<std::uint64_t> inodes;
    for (const int descriptor : list_numbered("fd", process.descriptor()).value_or(std::vector<int>{})) {
        const auto link = read_link("fd/" + std::to_string(descriptor), process.descriptor()).value_or("");
        if (const auto inode = socket_inode(link)) inodes.push_back(*inode);
    }
    std::ranges::sort(inodes);
    return inodes;
}

}  // namespace ranktop::procfs
