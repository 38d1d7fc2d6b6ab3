#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/profile_batch.hpp"
#include "model/profile_timeline.hpp"
#include "model/snapshot.hpp"

namespace ranktop {

/// The threads of a rank whose samples are summed together.
struct Strand {
    bool child = false;  ///< They are of a descendant's process.
    bool main = false;
    std::string name;  ///< With `N` for each number. Empty unless the plan keeps threads apart.

    [[nodiscard]] bool leads() const { return main && !child; }
    auto operator<=>(const Strand&) const = default;
};

struct RankProfile {
    /// As in a StackCount.
    struct Counts {
        std::uint64_t seen = 0;
        std::uint64_t samples = 0;
    };

    std::string host;
    SampleTally own;
    SampleTally children;
    std::optional<Error> error;  ///< The last reason why its own process could not be read.
    std::map<Strand, std::unordered_map<StackId, Counts>> strands;

    [[nodiscard]] std::uint64_t samples() const;
    [[nodiscard]] SampleTally tally() const { return SampleTally(own) += children; }
    /// How often its main thread was read.
    [[nodiscard]] std::uint64_t main_seen() const;
    /// The samples that a thread would have which counted all the time: what its shares are of.
    [[nodiscard]] std::uint64_t moments(ProfileMode mode) const;
};

/// Where the time of a job's ranks went. It grows with their distinct stacks, and not with time.
struct Profile {
    Job job;
    ProfilePlan plan;
    bool recorded = false;  ///< Whether it was made from snapshots, which came at no fixed rate.
    WallClock::time_point started_at;
    Duration duration{};
    std::map<int, RankProfile> ranks;
    std::vector<Stack> stacks;  ///< By StackId.
    std::unordered_map<Stack, StackId> stack_ids;
    Timeline timeline;
    std::shared_ptr<const SourceLines> sources;

    [[nodiscard]] std::uint64_t samples() const;
    [[nodiscard]] SampleTally tally() const;
    [[nodiscard]] double seconds_per_sample() const;
};

/// The word that `--mode` and JSON use.
std::string_view to_string(ProfileMode mode);

/// `start_us` is when the profile began, on the clock of the batch's host.
void add_batch(Profile& profile, int rank, const ProcessBatch& batch, std::int64_t start_us);

/// Takes a snapshot as one sample of each rank or, where it is known how long it stood, as one for each
/// second. Snapshots must come in order. They do not tell CPU time, so that mode counts as wall time.
void add_snapshot(Profile& profile, const Snapshot& snapshot, std::optional<Duration> stood_for = {});

}  // namespace ranktop
