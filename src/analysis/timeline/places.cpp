#include "analysis/timeline/places.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "base/breath.hpp"
#include "base/text.hpp"
#include "model/native_origin.hpp"
#include "model/prefetch.hpp"
#include "model/steady_stack.hpp"

namespace ranktop {
namespace {

/// A job that keeps moving has no end of distinct stacks.
constexpr std::size_t most_known_stacks = 20'000;

/// As in grouping, the folder of a library and the build of the C library do not count.
std::uint64_t hash_of(const Stack& place) {
    std::uint64_t hash = 0;
    for (const auto& frame : place.frames()) {
        const bool in_runtime = frame->kind == FrameKind::native && origin_of(*frame) == Origin::runtime;
        const auto name = frame->offset ? base_name(frame->library) : std::string_view(frame->function);
        hash = extend_hash(hash, in_runtime ? std::hash<std::string_view>{}(name) : frame.hash());
    }
    return hash;
}

/// What says where a thread is over time: its Python frames, or without any the steady part of its stack.
Stack place_stack(const Stack& stack) {
    auto python = python_frames_of(stack);
    return python.empty() ? steady_stack(stack) : python;
}

}  // namespace

std::uint64_t extend_hash(std::uint64_t hash, std::uint64_t part) {
    return (std::rotl(hash, 29) + part + 1) * 0xbf58476d1ce4e5b9;
}

std::uint64_t Places::place_of(const Process& process) {
    const auto* thread = process.leading_thread();
    if (thread == nullptr) {
        // A process that cannot be read goes back and forth between these without getting anywhere.
        const bool alive = process.state == State::sleeping || process.state == State::disk;
        return static_cast<std::uint64_t>(alive ? State::running : process.state);
    }
    if (known_.size() > most_known_stacks) known_.clear();
    return known_.of(thread->stack, [](const Stack& stack) { return hash_of(place_stack(stack)); });
}

std::span<const Places::OfRank> Places::advance(const Snapshot& snapshot) {
    std::swap(now_, before_);
    now_.clear();
    auto earlier = before_.begin();
    for (const auto& rank : snapshot.ranks) {
        breathe();
        prefetch_after(rank, snapshot.ranks);
        const auto place = place_of(*rank.process);
        while (earlier != before_.end() && earlier->rank < rank.number) ++earlier;
        const bool seen = earlier != before_.end() && earlier->rank == rank.number;
        now_.push_back({rank.number, place, seen && earlier->place != place});
    }
    return now_;
}

PlaceGroup place_group_of(const Rank& rank) {
    const auto* thread = rank.process->leading_thread();
    PlaceGroup group{.stack = thread != nullptr ? place_stack(thread->stack) : Stack(),
                     .state = rank.process->state};
    group.ranks.insert(rank.number);
    return group;
}

std::vector<PlaceGroup> group_places(const Snapshot& snapshot) {
    Places places;
    std::vector<PlaceGroup> groups;
    std::unordered_map<std::uint64_t, std::size_t> by_place;
    auto rank = snapshot.ranks.begin();
    for (const auto& of_rank : places.advance(snapshot)) {
        const auto [entry, is_new] = by_place.try_emplace(of_rank.place, groups.size());
        if (is_new) groups.push_back(place_group_of(*rank));
        groups[entry->second].ranks.insert(rank++->number);
    }
    std::ranges::sort(groups, {}, [](const PlaceGroup& group) {
        return std::pair(-static_cast<std::ptrdiff_t>(group.ranks.size()), group.ranks.first());
    });
    return groups;
}

std::uint64_t commonest_place(std::span<const Places::OfRank> places) {
    std::unordered_map<std::uint64_t, int> counts;
    std::uint64_t commonest = 0;
    int largest = 0;
    for (const auto& of_rank : places) {
        if (++counts[of_rank.place] <= largest) continue;
        commonest = of_rank.place;
        ++largest;
    }
    return commonest;
}

int count_apart(std::span<const Places::OfRank> places) {
    const auto together = std::ranges::count(places, commonest_place(places), &Places::OfRank::place);
    return static_cast<int>(std::ssize(places) - together);
}

int count_gone(const Snapshot& snapshot) {
    return static_cast<int>(std::ranges::count_if(snapshot.ranks, [](const Rank& rank) {
        return rank.process->state == State::missing || rank.process->state == State::zombie;
    }));
}

}  // namespace ranktop
