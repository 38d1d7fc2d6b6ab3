#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "model/profile_batch.hpp"
#include "node/profile/schedule.hpp"
#include "node/sample/glance.hpp"

namespace ranktop::profile {

/// Sums the glances at one process until they are fetched, and accounts for every slot in which there was
/// none.
class Ledger {
public:
    Ledger(const ProfilePlan& plan, const Schedule& schedule) : plan_(plan), schedule_(schedule) {}

    /// Slots before the first that is added are not missed: the process was not known, or not readable, yet.
    void add(Slot slot, std::span<const sample::Glance> threads);
    void add_failure(Error error);

    /// Whether a sample for this slot is still to come.
    [[nodiscard]] bool awaits(Slot slot) const { return next_slot_ ? *next_slot_ <= slot : !has_failed_; }

    /// The sums since the last call, without the pids. Slots before `oldest` can no longer come.
    ProcessBatch take(Slot oldest);

private:
    struct Counts {
        std::uint64_t seen = 0;
        std::uint64_t samples = 0;
    };

    struct Account {
        std::string name;
        bool main = false;
        std::unordered_map<Stack, Counts> counts;
        std::vector<StackSpan> spans;
        Slot listed_in = 0;
        std::optional<Slot> read_in;
        std::optional<std::uint64_t> charged_nanoseconds;  ///< The CPU time that samples stand for so far.
    };

    void pass_to(Slot slot);
    void add_thread(Slot slot, const sample::Glance& thread);
    std::uint64_t cpu_samples(Account& account, const sample::Glance& thread) const;
    void add_span(Account& account, Slot slot, const Stack& stack) const;

    ProfilePlan plan_;
    Schedule schedule_;
    std::optional<Slot> next_slot_;
    Slot last_slot_ = 0;
    SampleTally tally_;
    std::optional<Error> error_;
    bool has_failed_ = false;
    std::map<int, Account> accounts_;  ///< By thread id.
};

}  // namespace ranktop::profile
