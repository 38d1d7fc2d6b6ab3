#include "model/rank_set.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop {

Result<RankSet> RankSet::parse(std::string_view text) {
    std::vector<Range> ranges;
    for (const auto piece : split(text, ',')) {
        const auto dash = piece.find('-');
        const auto first = parse_number<int>(trim(piece.substr(0, dash)));
        const auto last =
            dash == std::string_view::npos ? first : parse_number<int>(trim(piece.substr(dash + 1)));
        if (!first || !last || *last < *first || *last >= max_job_size) {
            return fail(fmt::format("'{}' is not a rank or a rising range of ranks below {}",
                                    trim(piece).substr(0, 80), max_job_size),
                        "write ranks like 0-3,8");
        }
        ranges.push_back({*first, *last});
    }
    RankSet set;
    set.assign(std::move(ranges));
    return set;
}

void RankSet::insert(Range range) {
    if (ranges_.empty() || ranges_.back().last + 1 < range.first) {
        ranges_.push_back(range);
        return;
    }
    if (ranges_.back().first <= range.first) {
        ranges_.back().last = std::max(ranges_.back().last, range.last);
        return;
    }
    const auto begin = std::ranges::lower_bound(ranges_, range.first - 1, {}, &Range::last);
    auto end = begin;
    for (; end != ranges_.end() && end->first <= range.last + 1; ++end) {
        range = {std::min(range.first, end->first), std::max(range.last, end->last)};
    }
    ranges_.insert(ranges_.erase(begin, end), range);
}

void RankSet::insert(const RankSet& other) {
    constexpr std::size_t few = 8;
    if (&other == this) return;
    if (other.ranges_.size() <= few) {
        for (const auto range : other.ranges_) insert(range);
        return;
    }
    std::vector<Range> ranges(ranges_.size() + other.ranges_.size());
    std::ranges::merge(ranges_, other.ranges_, ranges.begin(), {}, &Range::first, &Range::first);
    ranges_.clear();
    for (const auto range : ranges) insert(range);
}

void RankSet::assign(std::vector<Range> ranges) {
    std::ranges::sort(ranges, {}, &Range::first);
    ranges_.clear();
    for (const auto range : ranges) insert(range);
}

RankSet RankSet::without(const RankSet& subset) const {
    RankSet rest;
    auto taken = subset.ranges_.begin();
    for (auto range : ranges_) {
        for (; taken != subset.ranges_.end() && taken->first <= range.last; ++taken) {
            if (range.first < taken->first) rest.insert({range.first, taken->first - 1});
            range.first = taken->last + 1;
        }
        if (range.first <= range.last) rest.insert(range);
    }
    return rest;
}

bool RankSet::contains(int rank) const {
    const auto range = std::ranges::lower_bound(ranges_, rank, {}, &Range::last);
    return range != ranges_.end() && range->first <= rank;
}

std::size_t RankSet::size() const {
    std::size_t count = 0;
    for (const auto range : ranges_) count += range.last - range.first + 1;
    return count;
}

std::string RankSet::to_string() const {
    std::string text;
    for (const auto range : ranges_) {
        if (!text.empty()) text += ',';
        text += std::to_string(range.first);
        if (range.last != range.first) text.append("-").append(std::to_string(range.last));
    }
    return text;
}

}  // namespace ranktop
