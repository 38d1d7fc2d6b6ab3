#include "node/profile/profiler.hpp"

#include <unistd.h>

#include <algorithm>

#include "node/profile/worker.hpp"

namespace ranktop::profile {
namespace {

using namespace std::chrono_literals;

constexpr auto stuck_time = 2s;

/// A worker that has one process can stay on its CPU. But threads count against the limits that we share with
/// the job.
std::size_t max_workers() {
    static const auto count = std::clamp(2 * ::sysconf(_SC_NPROCESSORS_ONLN), 8L, 256L);
    return count;
}

std::optional<Duration> length_of(const ProfileOrder& order) {
    if (!order.left_us) return std::nullopt;
    return std::chrono::microseconds(*order.left_us);
}

}  // namespace

class Profiler::Implementation {
public:
    Implementation(const ProfileOrder& first, bool may_stop)
        : plan_(first.plan),
          may_stop_(may_stop),
          schedule_(plan_.rate, length_of(first), Clock::now(), WallClock::now()) {}

    ProfileBatch update(const ProfileOrder& order, std::span<const Target> targets) {
        const auto now = Clock::now();
        ended_ = ended_ || order.last || is_complete(now);
        ProfileBatch batch{.sent_at_us = WallClock::now().time_since_epoch() / 1us, .last = ended_};
        replace_stuck_workers(now);
        for (auto& [id, entry] : entries_) {
            auto& process = batch.processes.emplace_back(entry.subject->take(schedule_.oldest_at(now)));
            process.pid = id.pid;
            process.rank_pid = entry.rank_pid;
            if (entry.trouble) process.error = std::exchange(entry.trouble, {});
        }
        follow(ended_ ? std::span<const Target>() : targets);
        share_out(now + std::chrono::milliseconds(order.lease_ms));
        return batch;
    }

private:
    struct Entry {
        std::shared_ptr<Subject> subject;
        int rank_pid = 0;
        const Worker* worker = nullptr;
        std::optional<Error> trouble;
    };
    using Shares = std::map<const Worker*, Worker::Subjects>;

    [[nodiscard]] bool is_complete(Clock::time_point now) const {
        const auto awaited = [this](const auto& entry) {
            return entry.second.subject->awaits(schedule_.end() - 1);
        };
        const Slot oldest = schedule_.oldest_at(now);
        return oldest >= schedule_.end() || (oldest + 2 >= schedule_.end() && !entries_.empty() &&
                                             std::ranges::none_of(entries_, awaited));
    }

    /// The process that holds a worker up stays locked by it, so no other is lost to the same one.
    void replace_stuck_workers(Clock::time_point now) {
        std::erase_if(workers_, [&](const std::unique_ptr<Worker>& worker) {
            const auto* stuck = worker->stuck_on(now - stuck_time);
            if (stuck == nullptr) return false;
            for (auto& [id, entry] : entries_) {
                if (entry.worker == worker.get()) entry.worker = nullptr;
                if (entry.subject.get() == stuck) entry.trouble = sample::blocked_memory_error();
            }
            return true;
        });
    }

    void follow(std::span<const Target> targets) {
        auto earlier = std::exchange(entries_, {});
        for (const auto& [id, rank_pid] : targets) {
            if (entries_.contains(id)) continue;
            auto& entry = entries_[id] = std::move(earlier[id]);
            entry.rank_pid = rank_pid;
            if (!entry.subject)
                entry.subject = std::make_shared<Subject>(id, plan_, may_stop_, schedule_, caches_);
        }
    }

    void share_out(Deadline lease_end) {
        Shares shares;
        for (const auto& [id, entry] : entries_) {
            if (entry.worker != nullptr) shares[entry.worker].push_back(entry.subject);
        }
        std::erase_if(workers_, [&](const auto& worker) { return !shares.contains(worker.get()); });
        // Ranks go first, so that they have a worker each.
        for (const bool ranks : {true, false}) {
            for (auto& [id, entry] : entries_) {
                if (entry.worker == nullptr && (id.pid == entry.rank_pid) == ranks) place(entry, shares);
            }
        }
        for (const auto& worker : workers_) worker->assign(std::move(shares[worker.get()]), lease_end);
    }

    void place(Entry& entry, Shares& shares) {
        if (workers_.size() < max_workers()) {
            if (auto worker = Worker::start(schedule_)) {
                shares.try_emplace(workers_.emplace_back(std::move(*worker)).get());
            } else if (workers_.empty()) {
                entry.trouble = worker.error();
                return;
            }
        }
        const auto least =
            std::ranges::min_element(shares, {}, [](const auto& share) { return share.second.size(); });
        entry.worker = least->first;
        least->second.push_back(entry.subject);
    }

    ProfilePlan plan_;
    bool may_stop_;
    Schedule schedule_;
    std::shared_ptr<sample::SharedCaches> caches_ = std::make_shared<sample::SharedCaches>();
    std::map<ProcessId, Entry> entries_;
    std::vector<std::unique_ptr<Worker>> workers_;
    bool ended_ = false;
};

Profiler::Profiler(const ProfileOrder& first, bool may_stop)
    : implementation_(std::make_unique<Implementation>(first, may_stop)) {}

Profiler::~Profiler() = default;

ProfileBatch Profiler::update(const ProfileOrder& order, std::span<const Target> targets) {
    return implementation_->update(order, targets);
}

}  // namespace ranktop::profile
