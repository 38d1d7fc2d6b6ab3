#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ranktop {

struct HostIdentity {
    std::string name;
    /// Equal for two processes exactly when they see the same pids, however they were reached.
    std::string machine;
    std::vector<std::string> addresses;  ///< Of its interfaces, loopback and link-local ones aside.

    /// Whether a host name or address, as another process spells it, means this host.
    [[nodiscard]] bool answers_to(std::string_view host) const;
    bool operator==(const HostIdentity&) const = default;
};

/// Whether a name or address means whichever host uses it.
bool is_loopback(std::string_view host);

}  // namespace ranktop
