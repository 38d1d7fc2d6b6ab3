#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "fleet/explorer.hpp"
#include "fleet/roll_call.hpp"

namespace ranktop::fleet {

struct WatchOptions {
    RankSet ranks;  ///< Empty for all.
    bool want_source = false;
    bool may_stop = true;
    std::vector<RankHost> placement;  ///< From the user's rankfile.
    std::vector<std::string> hosts;   ///< Named by the user.
};

/// Takes snapshots of one job, following it as ranks start, restart and exit, and as hosts fail and return.
class JobWatch {
public:
    /// A large job's look with evidence is packed if it is to be kept beside later ones.
    enum class Use { kept, once };

    /// `request` is that of the search that found the job.
    JobWatch(Explorer& explorer, const FoundJob& job, wire::Request request, WatchOptions options);

    /// The number of the Slurm job that it runs in. Empty outside one.
    [[nodiscard]] const std::string& slurm_allocation() const { return allocation_; }

    /// What agents are asked at each look. A change holds from the next on.
    [[nodiscard]] wire::Request& request() { return request_; }

    /// Runs the loop until every host has answered or the deadline has passed. Hosts that were late before
    /// are not waited for again.
    std::shared_ptr<const Snapshot> look(Deadline deadline, Use use = Use::kept);

private:
    void ask(Deadline deadline);
    [[nodiscard]] bool has_usable_reply(const Host& host) const;
    void await_answers(Deadline deadline);
    [[nodiscard]] bool all_have_answered(const FoundJob& job) const;
    /// Brings `found_` up to date. False if it was.
    bool regather();
    [[nodiscard]] FoundJob gather() const;
    void learn(const FoundJob& job);
    [[nodiscard]] std::vector<const Host*> troubled_hosts(const FoundJob& job) const;
    [[nodiscard]] std::vector<Error> late_hosts(const FoundJob& job) const;

    Explorer& explorer_;
    Fleet& fleet_;
    WatchOptions options_;
    wire::Request request_;
    std::uint64_t first_sequence_ = 0;
    std::uint64_t sequence_ = 0;

    /// Sightings seldom change, and joining those of thousands of hosts takes as long as all else in a look.
    FoundJob found_;
    std::vector<std::uint64_t> found_in_;  ///< The versions of the sightings that it was made of.
    bool is_learnt_ = false;

    Job job_;
    int size_ = 0;  ///< As the launcher gives it, or else as far as ranks have been seen.
    std::string allocation_;
    std::set<std::string> keys_;
    std::set<const Host*> rank_hosts_;   ///< Those that have ever shown a rank.
    std::set<const Host*> known_hosts_;  ///< Those that have ever shown anything of the job.
    bool whole_ = false;                 ///< Whether the last look found every rank.
    std::vector<HostPid> processes_;     ///< Its ranks at the last look, in ascending order.
    std::set<HostPid> of_other_runs_;
    bool asked_for_layout_ = false;
    RollCall roll_call_;
    std::shared_ptr<const Snapshot> last_with_ranks_;
};

}  // namespace ranktop::fleet
