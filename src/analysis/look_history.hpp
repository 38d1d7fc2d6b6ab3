#pragma once

#include <memory>
#include <vector>

#include "analysis/judge.hpp"

namespace ranktop {

/// The recent snapshots of a job, for judging. Its memory is bounded however long the span and however often
/// it is fed.
class LookHistory {
public:
    /// It covers `span`, and more where that takes fewer than `fewest` looks.
    explicit LookHistory(Duration span, std::size_t fewest = 4) : span_(span), fewest_(fewest) {}

    /// One of another job, or from before the last, starts afresh.
    void add(std::shared_ptr<const Snapshot> snapshot);
    /// Keeps no more of the last look than of the others. It cannot be judged until the next is added.
    void lighten();
    void clear() { looks_.clear(); }

    [[nodiscard]] Looks looks() const { return looks_; }
    /// The time from the first look to the last.
    [[nodiscard]] Duration covered() const;

private:
    Duration span_;
    std::size_t fewest_;
    std::vector<std::shared_ptr<const Snapshot>> looks_;
};

}  // namespace ranktop
