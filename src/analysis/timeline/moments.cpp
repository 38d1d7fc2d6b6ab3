#include "analysis/timeline/moments.hpp"

namespace ranktop {
namespace {

constexpr std::size_t fewest_looks = 4;

bool is_change(Moments moments, std::size_t index) {
    return index > 0 && (moments[index].changed || moments[index].verdict != moments[index - 1].verdict);
}

}  // namespace

// Not by bisection, as a wall clock may have been set back.
std::size_t moment_at(Moments moments, WallClock::time_point time) {
    auto index = moments.size() - 1;
    while (index > 0 && moments[index].time > time) --index;
    return index;
}

std::size_t window_begin(Moments moments, std::size_t last, Duration window) {
    // Samples that are meant to be a window apart may fall a little short of it.
    const auto start = moments[last].time - window + window / 50;
    auto first = last;
    while (first > 0 && (moments[first].time > start || last - first + 1 < fewest_looks)) --first;
    return first;
}

std::optional<std::size_t> next_change(Moments moments, std::size_t from) {
    for (auto index = from + 1; index < moments.size(); ++index) {
        if (is_change(moments, index)) return index;
    }
    return std::nullopt;
}

std::optional<std::size_t> previous_change(Moments moments, std::size_t from) {
    for (auto index = std::min(from, moments.size()); index-- > 0;) {
        if (is_change(moments, index)) return index;
    }
    return std::nullopt;
}

std::vector<Hang> hangs_of(Moments moments) {
    std::vector<Hang> hangs;
    bool hanging = false;
    for (std::size_t index = 0; index < moments.size(); ++index) {
        const auto verdict = moments[index].verdict;
        if (verdict == Verdict::Kind::unknown) continue;
        if (verdict == Verdict::Kind::hung && !hanging) {
            const auto earliest =
                std::max(window_begin(moments, index), hangs.empty() ? 0 : hangs.back().last + 1);
            auto begin = index;
            while (begin > earliest && !moments[begin].changed) --begin;
            hangs.push_back({.begin = begin, .judged = index});
        }
        hanging = verdict == Verdict::Kind::hung;
        if (hanging) hangs.back().last = index;
    }
    return hangs;
}

}  // namespace ranktop
