#include "fleet/roll_call.hpp"

#include <map>

#include <fmt/core.h>

#include "base/breath.hpp"
#include "model/absence.hpp"
#include "model/host_list.hpp"
#include "model/prefetch.hpp"
#include "model/steady_stack.hpp"

namespace ranktop::fleet {
namespace {

using Part = FoundJob::Part;

struct Reading {
    const Host* host = nullptr;
    const wire::RankSample* sample = nullptr;
};

struct Readings {
    std::vector<Reading> by_rank;
    std::vector<Reading> unnumbered;
};

Readings collect_readings(const FoundJob& job, int size) {
    Readings readings{.by_rank = std::vector<Reading>(size)};
    std::vector<const wire::RankSample*> by_pid;
    for (const auto& [host, sighting] : job.parts) {
        breathe();
        by_pid.clear();
        for (const auto& sample : host->reply()->samples) by_pid.push_back(&sample);
        std::ranges::sort(by_pid, {}, &wire::RankSample::pid);
        for (const auto [rank, pid] : sighting.ranks) {
            const auto sample = std::ranges::lower_bound(by_pid, pid, {}, &wire::RankSample::pid);
            if (sample == by_pid.end() || (*sample)->pid != pid) continue;
            if (rank == unnumbered_rank) readings.unnumbered.push_back({host, *sample});
            if (rank >= 0 && rank < size) readings.by_rank[rank] = {host, *sample};
        }
    }
    return readings;
}

std::vector<const Host*> hosts_short_of_ranks(const FoundJob& job) {
    std::vector<const Host*> hosts;
    for (const auto& [host, sighting] : job.parts) {
        const auto unnumbered = std::ranges::count(sighting.ranks, unnumbered_rank, &RankPid::rank);
        if (std::ssize(sighting.ranks) - unnumbered + std::ssize(sighting.wrappers) < sighting.local_size)
            hosts.push_back(host);
    }
    return hosts;
}

/// The host of the ranks that were not found, where there is evidence for one.
std::string host_of_the_rest(const FoundJob& job, int size, const std::vector<const Host*>& troubled) {
    const auto short_of_ranks = hosts_short_of_ranks(job);
    if (job.is_located()) return short_of_ranks.size() == 1 ? short_of_ranks.front()->label() : "";
    if (troubled.size() != 1 || !short_of_ranks.empty() || job.parts.empty()) return {};
    // The one host that is out of reach may be only the launcher's, or the way to more hosts.
    const bool launcher_seen =
        job.any_part([](const Part& part) { return !part.sighting.launcher_pids.empty(); });
    const int absent = size - static_cast<int>(job.ranks.size());
    const bool fit_one_host = job.ranks.empty() || job.any_part([&](const Part& part) {
        return absent <= part.sighting.local_size;
    });
    return (launcher_seen || !job.lead().names_launcher) && fit_one_host ? troubled.front()->label() : "";
}

std::shared_ptr<const Process> hole(State state, Error error) {
    return std::make_shared<const Process>(Process{.state = state, .error = std::move(error)});
}

}  // namespace

/// Says where the ranks that were not found should be, and why they are not. It names a host only on
/// evidence.
class RollCall::Absences {
public:
    Absences(const FoundJob& job, int size, const std::vector<const Host*>& troubled,
             const std::vector<Reading>& unnumbered)
        : unplaced_host_(host_of_the_rest(job, size, troubled)) {
        for (const auto* host : troubled) {
            unreachable_[short_host_name(host->label())] =
                hole(State::unreachable, describe_troubles({host}).at(0));
        }
        for (const auto& [host, sighting] : job.parts) {
            for (const auto wrapper : sighting.wrappers) wrappers_[wrapper.rank] = host;
        }
        if (!unnumbered.empty()) {
            const auto& [host, sample] = unnumbered.front();
            not_found_ =
                hole(State::missing,
                     {fmt::format("not found, unless it is process {} on {}, whose variables cannot be read",
                                  sample->pid, host->label()),
                      "look at that process with --pid"});
        }
        if (job.ranks.empty() && job.any_part([](const Part& part) { return part.sighting.is_starting; })) {
            not_found_ = hole(State::missing, {absence::launcher_works, "look again in a moment"});
            return;
        }
        if (job.is_located()) return;
        if (!troubled.empty()) {
            unplaced_ = hole(State::unreachable, describe_troubles(troubled).at(0));
        } else if (unnumbered.empty()) {
            unplaced_ = hole(
                State::missing,
                {"not found on any host that is known to run the job",
                 "it has not started or has exited; if it runs on another host, name that with --hosts"});
        }
    }

    [[nodiscard]] Rank account_for(int number, const Record& record) const {
        if (const auto wrapper = wrappers_.find(number); wrapper != wrappers_.end()) {
            return {number, wrapper->second->label(), only_wrapper_};
        }
        if (record.host.empty()) return {number, unplaced_host_, unplaced_ ? unplaced_ : not_found_};
        if (const auto host = unreachable_.find(short_host_name(record.host.str()));
            host != unreachable_.end()) {
            return {number, record.host, host->second};
        }
        return {number, record.host, record.pid ? exited_ : not_found_};
    }

private:
    static constexpr const char* see_output = "see the job's output";

    std::map<std::string, std::shared_ptr<const Process>> unreachable_;
    std::map<int, const Host*> wrappers_;
    std::string unplaced_host_;
    std::shared_ptr<const Process> unplaced_;
    std::shared_ptr<const Process> exited_ = hole(State::missing, {absence::exited, see_output});
    std::shared_ptr<const Process> not_found_ = hole(State::missing, {absence::no_process, see_output});
    std::shared_ptr<const Process> only_wrapper_ =
        hole(State::missing,
             {"only its wrapper script runs: the program has not started or has exited", see_output});
};

void RollCall::expect(const std::vector<RankHost>& placement) {
    for (const auto& [rank, host] : placement) {
        if (rank < 0 || rank >= max_job_size || is_loopback(host)) continue;
        if (rank >= std::ssize(records_)) records_.resize(rank + 1);
        if (records_[rank].host.empty()) records_[rank].host = host;
    }
}

std::vector<Rank> RollCall::call(const FoundJob& job, int size, const RankSet& wanted,
                                 const std::vector<const Host*>& troubled, WallClock::time_point taken_at) {
    if (size > std::ssize(records_)) records_.resize(size);
    const auto [readings, unnumbered] = collect_readings(job, size);
    // One process without a number, and one number without a process.
    const bool only_one_left = unnumbered.size() == 1 && size - job.ranks.size() == 1;

    const Absences absences(job, size, troubled, unnumbered);
    std::vector<Rank> ranks;
    if (wanted.empty()) ranks.reserve(size);
    // A job that keeps moving has no end of distinct stacks.
    if (steady_stacks_.size() > std::max<std::size_t>(size / 8, 64)) steady_stacks_.clear();
    for (int number = 0; number < size; ++number) {
        breathe();
        if (!wanted.empty() && !wanted.contains(number)) continue;
        prefetch_processes(number, size, [&all = readings](std::size_t at) {
            return all[at].sample != nullptr ? all[at].sample->process.get() : nullptr;
        });
        const auto& reading =
            only_one_left && !job.ranks.contains(number) ? unnumbered.front() : readings[number];
        if (reading.sample != nullptr) {
            ranks.push_back(note_present(number, *reading.host, *reading.sample, taken_at));
        } else {
            records_[number].stack = {};
            ranks.push_back(absences.account_for(number, records_[number]));
        }
    }
    return ranks;
}

Rank RollCall::note_present(int number, const Host& host, const wire::RankSample& sample,
                            WallClock::time_point taken_at) {
    const auto& process = sample.process;
    auto& record = records_[number];
    const auto* thread = process->leading_thread();
    auto stack = thread == nullptr ? Stack() : steady_stacks_.of(thread->stack, steady_stack);
    if (std::exchange(record.answered_at, host.answered_at) != host.answered_at) record.seen_at = taken_at;
    if (stack.empty() || stack != record.stack || process->pid != record.pid)
        record.still_since = record.seen_at;
    record.stack = std::move(stack);
    if (std::exchange(record.seen_on, &host) != &host) {
        const bool has_neighbour = number > 0 && records_[number - 1].seen_on == &host;
        record.host = has_neighbour ? records_[number - 1].host : SharedText(host.label());
    }
    if (process->pid) record.pid = process->pid;
    const auto still_for = std::max<Duration>(record.seen_at - record.still_since, Duration::zero());
    return {number, record.host, process, still_for, sample.usage, sample.comm};
}

}  // namespace ranktop::fleet
