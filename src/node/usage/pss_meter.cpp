#include "node/usage/pss_meter.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <mutex>

#include "base/errand.hpp"
#include "node/procfs/counters.hpp"
#include "node/procfs/process_dir.hpp"

namespace ranktop::usage {
namespace {

using namespace std::chrono_literals;

constexpr int pause_per_cost = 50;
/// While every tree's RSS is within a fiftieth of what it was.
constexpr int steady_pause_per_cost = 1000;
constexpr auto patience = 50ms;
/// A sweep that spends this long on one process is left behind, so that the other trees are still read.
constexpr auto stuck_after = 10s;

Duration cpu_time_of_this_thread() {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Zero for a process that has ended.
std::optional<std::uint64_t> read_pss(ProcessId id) {
    const auto process = procfs::ProcessDir::open(id);
    if (!process) return 0;
    static const bool has_rollup = ::access("/proc/self/smaps_rollup", F_OK) == 0;  // Since Linux 4.14.
    if (const auto pss = procfs::parse_pss(process->read(has_rollup ? "smaps_rollup" : "smaps").value_or("")))
        return pss;
    const auto stat = process->stat();
    if (!stat || (stat->rss_pages == 0 && stat->thread_count <= 1)) return 0;
    return std::nullopt;
}

}  // namespace

struct PssMeter::Slot {
    void note(std::optional<std::uint64_t> pss, std::uint64_t rss) {
        const std::scoped_lock lock(mutex_);
        pss_ = pss;
        rss_ = rss;
    }

    std::optional<std::uint64_t> value_at(std::uint64_t rss) {
        const std::scoped_lock lock(mutex_);
        return pss_ && change_to(rss) <= rss / 10 ? std::optional(std::min(*pss_, rss)) : std::nullopt;
    }

    bool is_steady_at(std::uint64_t rss) {
        const std::scoped_lock lock(mutex_);
        return change_to(rss) <= rss / 50;
    }

    std::atomic<bool> busy = false;

private:
    [[nodiscard]] std::uint64_t change_to(std::uint64_t rss) const {
        return std::max(rss, rss_) - std::min(rss, rss_);
    }

    std::mutex mutex_;
    std::optional<std::uint64_t> pss_;
    std::uint64_t rss_ = 0;
};

struct PssMeter::Sweep {
    void read(const Tree& tree, Slot& slot) {
        if (slot.busy.exchange(true)) return;
        std::optional<std::uint64_t> sum = 0;
        for (auto member = tree.members.begin(); sum && member != tree.members.end(); ++member) {
            next_due = Clock::now() + stuck_after;
            sum = read_pss(*member).transform([&](std::uint64_t pss) { return *sum + pss; });
        }
        slot.note(sum, tree.rss_bytes);
        slot.busy = false;
    }

    std::atomic<Deadline> next_due = Clock::now() + stuck_after;
    std::atomic<Deadline> next_due_if_steady = Deadline();
};

std::vector<std::optional<std::uint64_t>> PssMeter::measure(const std::vector<Tree>& trees,
                                                            Deadline deadline) {
    auto earlier = std::exchange(slots_, {});
    for (const auto& tree : trees) {
        auto& slot = slots_[tree.members.front()] = earlier[tree.members.front()];
        if (!slot) slot = std::make_shared<Slot>();
    }
    const bool is_steady = std::ranges::all_of(
        trees, [&](const Tree& tree) { return slots_[tree.members.front()]->is_steady_at(tree.rss_bytes); });
    const auto due = !sweep_ ? Deadline()
                             : std::max(sweep_->next_due.load(),
                                        is_steady ? sweep_->next_due_if_steady.load() : Deadline());
    if (!trees.empty() && Clock::now() >= due) sweep(trees, deadline);
    std::vector<std::optional<std::uint64_t>> values;
    values.reserve(trees.size());
    for (const auto& tree : trees) values.push_back(slots_[tree.members.front()]->value_at(tree.rss_bytes));
    return values;
}

void PssMeter::sweep(const std::vector<Tree>& trees, Deadline deadline) {
    sweep_ = std::make_shared<Sweep>();
    Errand errand([sweep = sweep_, slots = slots_, trees] {
        const auto start = Clock::now();
        for (const auto& tree : trees) sweep->read(tree, *slots.at(tree.members.front()));
        const auto cost = cpu_time_of_this_thread();
        sweep->next_due_if_steady = start + cost * steady_pause_per_cost;
        sweep->next_due = start + cost * pause_per_cost;
    });
    errand.wait(std::min(deadline, Clock::now() + patience));
}

}  // namespace ranktop::usage
