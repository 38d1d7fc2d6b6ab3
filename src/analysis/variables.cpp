#include "analysis/variables.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/rank_sets.hpp"
#include "base/breath.hpp"
#include "base/text.hpp"

namespace ranktop {
namespace {

using Ranges = std::vector<RankSet::Range>;

void append(Ranges& ranges, std::span<const RankSet::Range> more) {
    ranges.insert(ranges.end(), more.begin(), more.end());
}

/// Which ranks hold each piece. Most pieces are shared, so their variables are then looked at only once.
class PieceHolders {
public:
    struct Held {
        const VariableList::Piece* piece;
        Ranges ranks;
    };

    void add(const VariableList& variables, int rank) {
        for (const auto& piece : variables.pieces()) extend(held_[place_of(piece)].ranks, rank);
        if (variables.rest().empty()) return;
        const auto [rest, is_new] = rests_.try_emplace(variables.rest().identity());
        for (const auto* list = &variables.rest(); is_new && !list->empty(); list = &list->rest()) {
            for (const auto& piece : list->pieces()) rest->second.places.push_back(place_of(piece));
        }
        extend(rest->second.ranks, rank);
    }

    /// In the order first seen.
    std::vector<Held> take() && {
        for (const auto& [identity, rest] : rests_) {
            breathe();
            for (const auto place : rest.places) append(held_[place].ranks, rest.ranks);
        }
        return std::move(held_);
    }

private:
    struct Rest {
        std::vector<std::size_t> places;
        Ranges ranks;
    };

    static void extend(Ranges& ranges, int rank) {
        if (ranges.empty() || ranges.back().last + 1 < rank) ranges.push_back({rank, rank});
        ranges.back().last = rank;
    }

    std::size_t place_of(const VariableList::Piece& piece) {
        const auto [entry, is_new] = places_.try_emplace(piece.identity(), held_.size());
        if (is_new) held_.push_back({&piece});
        return entry->second;
    }

    std::vector<Held> held_;
    std::unordered_map<const void*, std::size_t> places_;
    std::unordered_map<const void*, Rest> rests_;
};

struct Tally {
    Spread spread;
    std::vector<Ranges> ranks;  ///< For each of its values.
    std::unordered_map<std::string_view, std::size_t> by_value;

    void add(const Variable& variable, const RankSet& holders) {
        const auto [entry, is_new] = by_value.try_emplace(variable.value, spread.values.size());
        if (is_new) {
            spread.values.push_back({.variable = &variable});
            ranks.emplace_back();
        }
        append(ranks[entry->second], holders.ranges());
    }

    void finish(const RankSet& read) {
        Ranges all;
        for (std::size_t i = 0; i < ranks.size(); ++i) {
            breathe();
            append(all, ranks[i]);
            spread.values[i].ranks = united(std::move(ranks[i]));
        }
        spread.unset = read.without(united(std::move(all)));
        by_value = {};
    }
};

auto most_ranks_first(const Spread::Value& value) {
    breathe();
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
    PieceHolders holders;
    for (const auto& [rank, thread] : threads) {
        breathe();
        holders.add(thread->variables, rank);
        if (!thread->variables.empty()) read.insert(rank);
    }
    for (auto& [piece, ranges] : std::move(holders).take()) {
        breathe();
        const auto ranks = united(std::move(ranges));
        for (const auto& variable : **piece) {
            if (variable.frame < 0 || std::cmp_greater_equal(variable.frame, depths.size())) continue;
            const auto [entry, is_new] =
                by_name.try_emplace({variable.frame, variable.scope, variable.name}, tallies.size());
            if (is_new) tallies.push_back({.spread = {.depth = depths[variable.frame]}});
            tallies[entry->second].add(variable, ranks);
        }
    }

    std::vector<std::tuple<std::size_t, bool, bool, std::size_t, std::size_t>> order;
    order.reserve(tallies.size());
    for (auto& tally : tallies) {
        tally.finish(read);
        auto& spread = tally.spread;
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
