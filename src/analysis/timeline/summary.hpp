#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/timeline/moments.hpp"
#include "analysis/timeline/places.hpp"

namespace ranktop {

/// One way for all ranks to stand, however often it came.
struct JobState {
    std::size_t count = 0;  ///< Of samples.
    std::size_t first = 0;  ///< The index of the first of them.
    Moment moment;          ///< Of that one.
    std::vector<PlaceGroup> groups;
};

struct HangSummary {
    WallClock::time_point begin, judged, last;
    std::size_t judged_index = 0;
};

/// What happened over a recording.
struct Summary {
    Job job;
    WallClock::time_point start, end;
    std::size_t samples = 0;
    bool ended = false;
    bool only_changes = false;  ///< Nothing was recorded while nothing moved.
    std::vector<JobState> commonest;
    std::vector<JobState> most_divergent;
    std::map<int, std::size_t> changes;  ///< How often each rank was elsewhere than in the sample before.
    std::optional<WallClock::time_point> last_change;
    bool judged = false;  ///< Whether any sample has a verdict.
    std::vector<HangSummary> hangs;
    bool stopped = false;            ///< Whether the job never got going again after the last of them.
    std::optional<Verdict> verdict;  ///< On that last hang.
    std::vector<Error> problems;
};

/// Takes a recording's samples in turn. Its memory grows with their number, and not with their size.
class Summarizer {
public:
    using Fetch = std::function<std::shared_ptr<const Snapshot>(std::size_t index)>;

    /// Of `moment`, only the verdict counts.
    void add(std::size_t index, const Snapshot& snapshot, const Moment& moment);

    /// Lists at most `top` states. `fetch` gives a sample again, or null. There must have been one.
    [[nodiscard]] Summary finish(std::size_t top, bool ended, const Fetch& fetch) const;

private:
    struct Seen {
        std::size_t index = 0;
        int gone = 0;  ///< How many ranks had no process.
    };
    struct Tally {
        std::size_t count = 0;
        std::size_t first = 0;  ///< In `moments_`.
    };

    template <typename Weight>
    [[nodiscard]] std::vector<JobState> top_states(std::size_t top, Weight weight, const Fetch& fetch) const;
    void find_hangs(Summary& summary) const;

    Places places_;
    Job job_;
    std::vector<Moment> moments_;
    std::vector<Seen> seen_;
    std::unordered_map<std::uint64_t, Tally> states_;
    std::vector<std::optional<std::size_t>> changes_;  ///< By rank.
};

}  // namespace ranktop
