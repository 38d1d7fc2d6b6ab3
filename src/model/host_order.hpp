#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace ranktop {

/// By name, and then by the number at its end, so that node99 and node100 can share a range.
inline void sort_hosts(std::vector<std::string>& hosts) {
    std::ranges::sort(hosts, {}, [](std::string_view host) {
        return std::tuple(host.substr(0, host.find_last_not_of("0123456789") + 1), host.size(), host);
    });
}

}  // namespace ranktop
