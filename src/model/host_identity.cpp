#include "model/host_identity.hpp"

#include <algorithm>

#include "model/host_list.hpp"

namespace ranktop {

bool HostIdentity::answers_to(std::string_view host) const {
    const auto wanted = short_host_name(host);
    return wanted == short_host_name(name) || std::ranges::count(addresses, wanted) > 0;
}

bool is_loopback(std::string_view host) {
    const auto name = short_host_name(host);
    return name == "localhost" || name == "::1" || name == "0.0.0.0" || name.starts_with("127.");
}

}  // namespace ranktop
