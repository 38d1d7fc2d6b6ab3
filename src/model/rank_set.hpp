#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ranktop {

/// The most ranks that a job may have.
inline constexpr int max_job_size = 1 << 22;

/// A set of ranks, kept and written as ranges: `0-36,38-63`.
class RankSet {
public:
    /// Both ends are members.
    struct Range {
        int first;
        int last;
        bool operator==(const Range&) const = default;
    };

    /// Takes ranges in any order, with overlaps and spaces. An empty list is an error.
    static Result<RankSet> parse(std::string_view text);

    /// Takes constant time when ranks come in rising order.
    void insert(int rank) { insert(Range{rank, rank}); }
    void insert(Range range);
    void insert(const RankSet& other);

    [[nodiscard]] RankSet without(const RankSet& subset) const;
    [[nodiscard]] bool contains(int rank) const;
    [[nodiscard]] bool empty() const { return ranges_.empty(); }
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] int first() const { return ranges_.front().first; }
    [[nodiscard]] int last() const { return ranges_.back().last; }
    [[nodiscard]] std::span<const Range> ranges() const { return ranges_; }
    [[nodiscard]] std::string to_string() const;
    bool operator==(const RankSet&) const = default;

private:
    void assign(std::vector<Range> ranges);

    std::vector<Range> ranges_;
};

}  // namespace ranktop
