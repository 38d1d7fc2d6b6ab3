#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

namespace ranktop {

/// Gives each of `count` items at most one partner, and each partner to at most one item, the cheapest pairs
/// first. `offers(item)` lists the pairs of a cost and a partner that are possible for it.
template <typename Offers>
std::vector<std::optional<std::size_t>> pair_cheapest(std::size_t count, Offers offers) {
    using Cost = decltype(offers(0).front().first);
    std::vector<std::tuple<Cost, std::size_t, std::size_t>> pairs;
    for (std::size_t item = 0; item < count; ++item) {
        for (const auto& [cost, partner] : offers(item)) pairs.emplace_back(cost, item, partner);
    }
    std::ranges::sort(pairs);
    std::vector<std::optional<std::size_t>> partners(count);
    std::set<std::size_t> taken;
    for (const auto& [cost, item, partner] : pairs) {
        if (!partners[item] && taken.insert(partner).second) partners[item] = partner;
    }
    return partners;
}

}  // namespace ranktop
