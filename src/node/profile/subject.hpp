#pragma once

#include <mutex>

#include "node/profile/ledger.hpp"
#include "node/sample/process_reader.hpp"

namespace ranktop::profile {

/// One process that is profiled. Thread-safe. Only `warm_up` and `sample` can block on the process, and they
/// do nothing while another thread is in either.
class Subject {
public:
    Subject(ProcessId id, const ProfilePlan& plan, bool may_stop, const Schedule& schedule,
            std::shared_ptr<sample::SharedCaches> caches);

    /// Takes the cost of the first reading, such as finding the interpreter, out of the first sample.
    void warm_up(target::Seat& seat);
    void sample(Slot slot, target::Seat& seat);

    /// As for a Ledger.
    ProcessBatch take(Slot oldest);
    [[nodiscard]] bool awaits(Slot slot) const;

private:
    /// False if the process cannot be read.
    bool glance(target::Seat& seat);

    ProfilePlan plan_;
    bool may_stop_;

    std::mutex reader_mutex_;
    sample::ProcessReader reader_;
    bool is_listed_ = false;
    std::optional<Deadline> list_again_;
    std::vector<sample::Glance> glances_;

    mutable std::mutex ledger_mutex_;
    Ledger ledger_;
};

}  // namespace ranktop::profile
