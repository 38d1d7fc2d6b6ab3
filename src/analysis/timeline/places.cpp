#include "analysis/timeline/places.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "model/native_origin.hpp"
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

}  // namespace

std::uint64_t extend_hash(std::uint64_t hash, std::uint64_t part) {
    return (std::rotl(hash, 29) + part + 1) * 0xbf58476d1ce4e5b9;
}

Stack place_stack(const Stack& stack) {
    std::vector<FrameRef> python;
    std::ranges::copy_if(stack.frames(), std::back_inserter(python),
                         [](const FrameRef& frame) { return frame->kind == FrameKind::python; });
    if (python.size() == stack.frames().size()) return stack;
    return python.empty() ? steady_stack(stack) : Stack(std::move(python));
}

std::uint64_t Places::place_of(const Process& process) {
    const auto* thread = process.leading_thread();
    if (thread == nullptr) {
        // A process that cannot be read goes back and forth between these without getting anywhere.
        const bool alive = process.state == State::sleeping || process.state == State::disk;
        return static_cast<std::uint64_t>(alive ? State::running : process.state);
    }
    if (known_.size() > most_known_stacks) known_.clear();
    const auto [entry, is_new] = known_.try_emplace(thread->stack);
    if (is_new) entry->second = hash_of(place_stack(thread->stack));
    return entry->second;
}

std::span<const Places::OfRank> Places::advance(const Snapshot& snapshot) {
    std::swap(now_, before_);
    now_.clear();
    auto earlier = before_.begin();
    for (const auto& rank : snapshot.ranks) {
        const auto place = place_of(*rank.process);
        while (earlier != before_.end() && earlier->rank < rank.number) ++earlier;
        const bool seen = earlier != before_.end() && earlier->rank == rank.number;
        now_.push_back({rank.number, place, seen && earlier->place != place});
    }
    return now_;
}

int count_apart(std::span<const Places::OfRank> places) {
    std::unordered_map<std::uint64_t, int> counts;
    int largest = 0;
    for (const auto& of_rank : places) largest = std::max(largest, ++counts[of_rank.place]);
    return static_cast<int>(places.size()) - largest;
}

}  // namespace ranktop
