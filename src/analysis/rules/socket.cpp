#include <fmt/core.h>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::optional<Cause> socket_rule(const Subject& subject) {
    using Kind = Wait::Kind;
    const bool has_peer =
        subject.waits(Kind::socket_read) || subject.waits(Kind::socket_write) || subject.waits(Kind::connect);
    if (!has_peer && !subject.waits(Kind::accept)) return std::nullopt;
    const auto& peer = subject.wait->subject;
    return Cause{"socket", Grip::idle, "is " + describe(*subject.wait),
                 has_peer && !peer.empty()
                     ? fmt::format("check {} from {{host}}, and give the call a timeout", peer)
                     : "find what should be at the socket's other end"};
}

}  // namespace ranktop::hang
