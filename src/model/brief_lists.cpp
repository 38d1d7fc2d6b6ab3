#include "model/brief_lists.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/host_list.hpp"

namespace ranktop {
namespace {

constexpr std::size_t longest_whole_list = 160;
constexpr std::size_t listed_of_many = 4;

}  // namespace

std::string brief_hosts(std::span<const std::string> hosts) {
    // Of thousands of scattered hosts, the first are enough to show that the list is too long.
    const auto first = hosts.first(std::min(hosts.size(), longest_whole_list));
    if (first.size() == hosts.size() || compress_hosts(first).size() <= 2 * longest_whole_list) {
        auto whole = compress_hosts(hosts);
        if (whole.size() <= longest_whole_list || hosts.size() <= listed_of_many) return whole;
    }
    return fmt::format("{} and {}", compress_hosts(hosts.first(listed_of_many)),
                       count_of(hosts.size() - listed_of_many, "more host"));
}

std::string brief_ranks(const RankSet& ranks) {
    if (ranks.ranges().size() <= longest_whole_list / 2) {
        auto whole = ranks.to_string();
        if (whole.size() <= longest_whole_list) return whole;
    }
    RankSet first;
    for (const auto range : ranks.ranges().first(listed_of_many)) first.insert(range);
    return fmt::format("{} and {} more", first.to_string(), ranks.size() - first.size());
}

std::string ranks_for_script(const RankSet& ranks) {
    constexpr std::size_t most_ranges = 1000;
    return ranks.ranges().size() <= most_ranges ? ranks.to_string()
                                                : fmt::format("{}-{}", ranks.first(), ranks.last());
}

}  // namespace ranktop
