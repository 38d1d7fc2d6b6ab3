#include "node/profile/subject.hpp"

namespace ranktop::profile {
namespace {

using namespace std::chrono_literals;

// Listing its threads costs as much as a sample, so at high rates it is not done for each.
constexpr auto listing_interval = 5ms;
constexpr auto retry_interval = 200ms;

}  // namespace

Subject::Subject(ProcessId id, const ProfilePlan& plan, bool may_stop, const Schedule& schedule,
                 std::shared_ptr<sample::SharedCaches> caches)
    : plan_(plan), may_stop_(may_stop), reader_(id, std::move(caches)), ledger_(plan, schedule) {}

void Subject::warm_up(target::Seat& seat) {
    const std::unique_lock reading(reader_mutex_, std::try_to_lock);
    if (reading && !list_again_) glance(seat);
}

void Subject::sample(Slot slot, target::Seat& seat) {
    const std::unique_lock reading(reader_mutex_, std::try_to_lock);
    if (!reading || !glance(seat)) return;
    const std::scoped_lock lock(ledger_mutex_);
    ledger_.add(slot, glances_);
}

bool Subject::glance(target::Seat& seat) {
    if (const auto now = Clock::now(); now >= list_again_) {
        auto listed = reader_.list_threads({.native = plan_.native});
        is_listed_ = listed.has_value();
        list_again_ = now + (listed ? listing_interval : retry_interval);
        if (!listed) {
            const std::scoped_lock lock(ledger_mutex_);
            ledger_.add_failure(std::move(listed).error());
        }
    }
    if (!is_listed_) return false;
    glances_.clear();
    reader_.glance({.seat = seat,
                    .may_stop = may_stop_,
                    .idle_native = plan_.threads && plan_.mode == ProfileMode::wall,
                    .only_python = plan_.mode == ProfileMode::gil},
                   [this](const sample::Glance& seen) { glances_.push_back(seen); });
    return true;
}

ProcessBatch Subject::take(Slot oldest) {
    std::unique_lock lock(ledger_mutex_);
    auto batch = ledger_.take(oldest);
    lock.unlock();
    for (auto& thread : batch.threads) {
        for (auto& count : thread.counts) count.stack = profiled_stack(count.stack);
        for (auto& span : thread.spans) span.stack = profiled_stack(span.stack);
    }
    return batch;
}

bool Subject::awaits(Slot slot) const {
    const std::scoped_lock lock(ledger_mutex_);
    return ledger_.awaits(slot);
}

}  // namespace ranktop::profile
