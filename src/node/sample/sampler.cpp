#include "node/sample/sampler.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "base/file_limit.hpp"
#include "node/sample/crew.hpp"
#include "node/sample/process_reader.hpp"

namespace ranktop {
namespace {

using sample::ProcessReader;

// How long the other targets' results wait for one that blocks.
constexpr std::chrono::seconds patience{2};

constexpr int costly_targets_per_worker = 8;
constexpr int max_workers = 8;

struct Slot {
    Slot(ProcessId id, std::shared_ptr<sample::SharedCaches> caches,
         sample::Files files = sample::Files::read)
        : reader(id, std::move(caches), files) {}

    /// Also gives a process that is stuck its last known command, which is in the memory that cannot be read.
    void note(Process& process) {
        is_costly = process.state == State::running;
        if (process.error && process.error->code == ETIMEDOUT && process.command.empty())
            process.command = command;
        command = process.command;
    }

    ProcessReader reader;
    std::shared_ptr<Slot> stand_in;  ///< Reads the Python frames while `reader` is stuck, perhaps on a file.
    std::string command;
    std::atomic<bool> busy = false;
    bool is_costly = true;  ///< Whether it is new or was running. One that rests takes microseconds.
};

/// The sole right to use a slot's reader, which a job that is stuck keeps beyond its sample.
class Claim {
public:
    explicit Claim(std::shared_ptr<Slot> slot) : slot_(std::move(slot)) { slot_->busy = true; }
    ~Claim() { slot_->busy = false; }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

    [[nodiscard]] ProcessReader& reader() const { return slot_->reader; }

private:
    std::shared_ptr<Slot> slot_;
};

Process as_blocked(Process process) {
    if (!process.error) process.error = sample::blocked_memory_error();
    return process;
}

Process not_reached() {
    return {.state = State::unreachable,
            .error = Error{
                .cause = "time ran out before it was read", .remedy = "raise --timeout", .code = ETIMEDOUT}};
}

/// One sample. Jobs post what they know as they go, so that there is an answer at any moment.
class Round : public std::enable_shared_from_this<Round> {
public:
    Round(const SampleOptions& options, Deadline deadline) : options_(options), deadline_(deadline) {}

    void read(ProcessId id, const std::shared_ptr<Slot>& slot) {
        costly_targets_ += slot->is_costly ? 1 : 0;
        crew_->add([round = shared_from_this(), id, claim = std::make_shared<Claim>(slot)] {
            round->read_claimed(id, claim);
        });
    }

    /// For a target on which an earlier read is still stuck.
    void read_status_only(ProcessId id) {
        crew_->add([round = shared_from_this(), id] {
            round->post(id, as_blocked(ProcessReader(id, nullptr).read_status()));
        });
    }

    std::vector<Process> finish(std::span<const ProcessId> targets) {
        crew_->run(std::min(costly_targets_ / costly_targets_per_worker, max_workers), deadline_, patience);
        const std::scoped_lock lock(mutex_);
        std::vector<Process> processes;
        processes.reserve(targets.size());
        for (const auto& id : targets) {
            const auto result = results_.find(id);
            processes.push_back(result == results_.end() ? not_reached() : result->second);
        }
        return processes;
    }

private:
    void read_claimed(ProcessId id, const std::shared_ptr<Claim>& claim) {
        auto status = claim->reader().read_status();
        const bool is_all = status.error || !options_.want_stacks;
        post(id, is_all ? std::move(status) : as_blocked(std::move(status)));
        if (is_all) return;
        post(id, claim->reader().read_quiet_threads(options_.extras));
        if (!claim->reader().has_running_threads()) return;
        crew_->add_with_thread([round = shared_from_this(), id, claim] {
            round->post(id, claim->reader().read_running_threads(round->options_.may_stop, round->deadline_));
        });
    }

    void post(ProcessId id, Process process) {
        const std::scoped_lock lock(mutex_);
        results_[id] = std::move(process);
    }

    SampleOptions options_;
    Deadline deadline_;
    int costly_targets_ = 0;
    std::shared_ptr<sample::Crew> crew_ = std::make_shared<sample::Crew>();
    std::mutex mutex_;
    std::map<ProcessId, Process> results_;
};

}  // namespace

struct Sampler::Implementation {
    std::shared_ptr<sample::SharedCaches> caches = std::make_shared<sample::SharedCaches>();
    std::map<ProcessId, std::shared_ptr<Slot>> slots;

    /// A job's environment often lies on a shared mount. When that hangs, Python frames can still be had.
    void read_stuck_ones_without_files(std::span<const ProcessId> targets, std::span<Process> processes,
                                       const SampleOptions& options, Deadline deadline) {
        const auto round = std::make_shared<Round>(options, deadline);
        std::vector<ProcessId> stuck;
        std::vector<Process*> holes;
        for (std::size_t i = 0; i < targets.size(); ++i) {
            Slot& slot = *slots[targets[i]];
            if (!slot.busy) slot.stand_in.reset();
            const auto& error = processes[i].error;
            if (!slot.busy || !error || error->code != ETIMEDOUT || Clock::now() >= deadline) continue;
            if (!slot.stand_in)
                slot.stand_in = std::make_shared<Slot>(targets[i], caches, sample::Files::avoid);
            if (slot.stand_in->busy) continue;
            round->read(targets[i], slot.stand_in);
            stuck.push_back(targets[i]);
            holes.push_back(&processes[i]);
        }
        if (stuck.empty()) return;
        auto read = round->finish(stuck);
        for (std::size_t i = 0; i < read.size(); ++i) {
            if (read[i].threads.empty()) continue;
            for (auto& thread : read[i].threads) {
                if (thread.gap.empty() && (options.extras.native || options.extras.evidence))
                    thread.gap =
                        "no native frames: its files could not be read in time, as on a mount that hangs";
            }
            *holes[i] = std::move(read[i]);
        }
    }
};

Sampler::Sampler() : implementation_(std::make_unique<Implementation>()) {
    procfs::reserve_descriptors();
}

Sampler::~Sampler() = default;

std::vector<Process> Sampler::sample(std::span<const ProcessId> targets, const SampleOptions& options,
                                     Deadline deadline) {
    auto& [caches, slots] = *implementation_;
    auto earlier = std::exchange(slots, {});
    const auto read = [&](std::span<const ProcessId> batch) {
        const auto round = std::make_shared<Round>(options, deadline);
        std::set<ProcessId> seen;
        for (const auto& id : batch) {
            if (!seen.insert(id).second) continue;
            auto& slot = slots[id];
            if (!slot) slot = std::move(earlier[id]);
            if (!slot) slot = std::make_shared<Slot>(id, caches);
            if (slot->busy)
                round->read_status_only(id);
            else
                round->read(id, slot);
        }
        auto processes = round->finish(batch);
        implementation_->read_stuck_ones_without_files(batch, processes, options, deadline);
        for (std::size_t i = 0; i < batch.size(); ++i) slots[batch[i]]->note(processes[i]);
        return processes;
    };

    const auto kept = std::min(targets.size(), lasting_reader_budget());
    auto processes = read(targets.first(kept));
    // The rest are read a few at a time, and afresh in each sample.
    for (auto rest = targets.subspan(kept); !rest.empty();) {
        const auto batch = rest.first(std::min(rest.size(), kept / 4 + 1));
        rest = rest.subspan(batch.size());
        std::ranges::move(read(batch), std::back_inserter(processes));
        for (const auto& id : batch) {
            if (slots.contains(id) && !slots[id]->busy) slots.erase(id);
        }
    }
    return processes;
}

}  // namespace ranktop
