#include "analysis/variables.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"

namespace ranktop {
namespace {

struct Tally {
    Spread spread;
    RankSet ranks;
    std::unordered_map<std::string_view, std::size_t> by_value;

    void add(const Variable& variable, int rank) {
        const auto [entry, is_new] = by_value.try_emplace(variable.value, spread.values.size());
        if (is_new) spread.values.push_back({.variable = &variable});
        spread.values[entry->second].ranks.insert(rank);
        ranks.insert(rank);
    }
};

auto most_ranks_first(const Spread::Value& value) {
    return std::tuple(-std::ssize(value.ranks), value.ranks.first(), std::string_view(value.variable->value));
}

}  // namespace

bool Spread::is_telling() const {
    const auto is_own_number = [](const Value& value) {
        return value.ranks.size() == 1 && value.variable->number == value.ranks.first();
    };
    // On two ranks, a counter can do so by chance.
    const bool by_design = values.size() > 2 || lower_case(variable().name).contains("rank");
    return differs() && !(by_design && unset.empty() && std::ranges::all_of(values, is_own_number));
}

std::vector<std::size_t> python_depths(const Stack& stack) {
    std::vector<std::size_t> depths;
    const auto frames = stack.frames();
    for (std::size_t depth = 0; depth < frames.size(); ++depth) {
        if (frames[depth]->kind == FrameKind::python) depths.push_back(depth);
    }
    return depths;
}

std::vector<Spread> spread_variables(const Stack& stack, std::span<const RankThread> threads) {
    if (std::ranges::all_of(threads, [](const RankThread& one) { return one.thread->variables.empty(); }))
        return {};
    const auto depths = python_depths(stack);
    std::vector<Tally> tallies;
    std::map<std::tuple<int, Scope, std::string_view>, std::size_t> by_name;
    RankSet read;
    for (const auto& [rank, thread] : threads) {
        for (const auto& variable : thread->variables) {
            if (variable.frame < 0 || std::cmp_greater_equal(variable.frame, depths.size())) continue;
            const auto [entry, is_new] =
                by_name.try_emplace({variable.frame, variable.scope, variable.name}, tallies.size());
            if (is_new) tallies.push_back({.spread = {.depth = depths[variable.frame]}});
            tallies[entry->second].add(variable, rank);
        }
        if (!thread->variables.empty()) read.insert(rank);
    }

    std::vector<std::tuple<std::size_t, bool, bool, std::size_t, std::size_t>> order;
    order.reserve(tallies.size());
    for (auto& [spread, ranks, by_value] : tallies) {
        spread.unset = read.without(ranks);
        std::ranges::sort(spread.values, {}, most_ranks_first);
        order.emplace_back(spread.depth, !spread.is_telling(), !spread.differs(), spread.values.size(),
                           order.size());
    }
    std::ranges::sort(order);
    std::vector<Spread> spreads;
    spreads.reserve(order.size());
    for (const auto& key : order) spreads.push_back(std::move(tallies[std::get<4>(key)].spread));
    return spreads;
}

}  // namespace ranktop
