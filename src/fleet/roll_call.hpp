#pragma once

#include <vector>

#include "fleet/catalog.hpp"
#include "model/stack_memo.hpp"

namespace ranktop::fleet {

/// Accounts for every rank of a job: read, missing, or on a host that cannot be reached.
class RollCall {
public:
    /// Notes where a rank should be. Where it has been seen counts for more.
    void expect(const std::vector<RankHost>& placement);

    /// One entry for each rank below `size` that is `wanted` (all, if that is empty). `troubled` are the
    /// job's hosts that gave no answer.
    std::vector<Rank> call(const FoundJob& job, int size, const RankSet& wanted,
                           const std::vector<const Host*>& troubled, WallClock::time_point taken_at);

private:
    struct Record {
        SharedText host;
        const Host* seen_on = nullptr;
        std::optional<int> pid;  ///< The last that it had.
        Stack stack;
        WallClock::time_point still_since;
        WallClock::time_point seen_at;  ///< The time of the last look that had a fresh answer about it.
        Clock::time_point answered_at;
    };

    class Absences;

    Rank note_present(int number, const Host& host, const wire::RankSample& sample,
                      WallClock::time_point taken_at);

    std::vector<Record> records_;
    StackMemo<Stack> steady_stacks_;
};

}  // namespace ranktop::fleet
