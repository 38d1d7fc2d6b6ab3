#include "fleet/job_watch.hpp"

#include <fmt/core.h>

#include "base/breath.hpp"
#include "base/steady_wall_time.hpp"
#include "model/brief_lists.hpp"
#include "model/packed_ranks.hpp"
#include "wire/packing.hpp"

namespace ranktop::fleet {
namespace {

using namespace std::chrono_literals;

bool has_every_rank(const FoundJob& job) {
    return job.size() && static_cast<int>(job.ranks.size()) == *job.size();
}

}  // namespace

JobWatch::JobWatch(Explorer& explorer, const FoundJob& job, wire::Request request, WatchOptions options)
    : explorer_(explorer),
      fleet_(explorer.fleet()),
      options_(std::move(options)),
      request_(std::move(request)),
      job_(job.summary()) {
    request_.ranks.assign(options_.ranks.ranges().begin(), options_.ranks.ranges().end());
    request_.want_source = options_.want_source;
    request_.may_stop = options_.may_stop;
    roll_call_.expect(options_.placement);
    learn(job);
    // The search also visited the hosts of other jobs, whose troubles are not this one's.
    explorer_.forget_visits();
    explorer_.visit(options_.hosts);
}

std::shared_ptr<const Snapshot> JobWatch::look(Deadline deadline, Use use) {
    const bool first_look = sequence_ == 0;
    auto snapshot = std::make_shared<Snapshot>();
    // In whole milliseconds, as recordings keep it.
    snapshot->taken_at = std::chrono::floor<std::chrono::milliseconds>(steady_wall_time());
    snapshot->extras = request_.extras;
    ask(deadline);
    await_answers(deadline);
    const auto& job = found_;
    if (job_.launcher == "srun" && !has_every_rank(job) && !std::exchange(asked_for_layout_, true)) {
        const auto layout = slurm::layout_of_step(
            fleet_.loop(), job_.slurm_job, Clock::now() + std::min<Duration>(fleet_.timeout() / 20, 1s));
        if (layout) roll_call_.expect(*layout);
        regather();
    }
    if (!std::exchange(is_learnt_, true)) learn(job);

    const auto troubled = troubled_hosts(job);
    const bool out_of_sight =
        std::ranges::any_of(troubled, [&](const Host* host) { return known_hosts_.contains(host); });
    if (job.parts.empty() && (!out_of_sight || explorer_.allocation_has_ended(allocation_))) {
        if (last_with_ranks_) *snapshot = *unpacked(last_with_ranks_);
        snapshot->job = job_;
        snapshot->ended = true;
        return snapshot;
    }

    size_ = job.size().value_or(
        std::max(job_.size.value_or(size_), job.ranks.empty() ? 0 : job.ranks.last() + 1));
    snapshot->job = job_;
    snapshot->ranks = roll_call_.call(job, size_, options_.ranks, troubled, snapshot->taken_at);
    snapshot->problems = describe_troubles(troubled);
    std::ranges::move(late_hosts(job), std::back_inserter(snapshot->problems));
    if (const auto error = explorer_.slurm_error(allocation_); error && !job.is_located())
        snapshot->problems.push_back(*error);
    snapshot->sources = fleet_.sources();
    for (const auto& [host, sighting] : job.parts) {
        breathe();
        if (host->reply()->gpus && !sighting.ranks.empty())
            snapshot->gpus[host->label()] = host->reply()->gpus;
    }
    const bool is_heavy = snapshot->extras.evidence && snapshot->ranks.size() >= many_ranks;
    if (is_heavy && use == Use::kept) snapshot->packed = wire::pack(snapshot->ranks);
    if (!job.ranks.empty() && (!is_heavy || snapshot->packed)) last_with_ranks_ = lightened(snapshot);
    if (first_look) {
        const auto visited = explorer_.visited();
        fleet_.release([&](const Host& host) {
            return known_hosts_.contains(&host) || std::ranges::binary_search(visited, &host);
        });
    }
    return snapshot;
}

void JobWatch::ask(Deadline deadline) {
    if (!whole_) {
        const auto lost = [](const Host* host) { return host->status == Host::Status::failed; };
        if (std::ranges::any_of(known_hosts_, lost)) explorer_.visit_slurm_job(allocation_, deadline);
        for (const auto* host : known_hosts_) explorer_.visit(std::vector{host->name});
        explorer_.visit(options_.hosts);
    }
    request_.keys.assign(keys_.begin(), keys_.end());
    request_.want_leads = !whole_;
    request_.accept_inner = processes_.empty();
    request_.budget_ms = std::max(milliseconds_until(deadline) * 3 / 4, 50);
    // While every rank is found, a host without ranks has nothing to add, and may be a busy login node.
    const auto has_ranks = [this](const Host& host) { return rank_hosts_.contains(&host); };
    sequence_ = fleet_.ask(request_, whole_ ? has_ranks : std::function<bool(const Host&)>());
    if (first_sequence_ == 0) first_sequence_ = sequence_;
}

void JobWatch::await_answers(Deadline deadline) {
    // While all is as it was, there are no leads to follow.
    while (!regather() && found_.is_located()) {
        if (all_have_answered(found_) || Clock::now() >= deadline || fleet_.loop().stopped()) return;
        if (fleet_.wait(std::min(deadline, Clock::now() + 100ms)) && !regather()) return;
        if (!is_learnt_) break;
    }
    const auto current = [this] {
        regather();
        return std::vector{found_};
    };
    explorer_.explore(
        current, [this](const auto& jobs) { return all_have_answered(jobs.front()); }, deadline);
}

bool JobWatch::all_have_answered(const FoundJob& job) const {
    return has_every_rank(job) && !job.any_part([&](const FoundJob::Part& part) {
        return part.host->reply()->sequence != sequence_;
    });
}

bool JobWatch::regather() {
    std::vector<std::uint64_t> versions;
    for (const auto& host : fleet_.hosts()) {
        if (has_usable_reply(host)) versions.push_back(host.replies->sightings_version());
    }
    if (versions == found_in_) return false;
    found_ = {};
    found_ = gather();
    found_in_ = std::move(versions);
    is_learnt_ = false;
    return true;
}

// A slow host's last answer serves for a while, and is labelled. One that has just come is asked again in a
// moment.
bool JobWatch::has_usable_reply(const Host& host) const {
    const auto* reply = host.reply();
    if (reply == nullptr || reply->sequence < first_sequence_) return false;
    return reply->sequence == sequence_ || ((host.owing_since || rank_hosts_.contains(&host)) &&
                                            Clock::now() - host.answered_at < fleet_.timeout());
}

FoundJob JobWatch::gather() const {
    std::vector<FoundJob::Part> parts;
    for (const auto& host : fleet_.hosts()) {
        breathe();
        if (!has_usable_reply(host)) continue;
        for (const auto& sighting : host.reply()->sightings) parts.push_back({&host, sighting});
    }
    agree_on_numbering(parts);
    const auto has_one_that = [](const FoundJob::Part& part, const auto& is_it) {
        return std::ranges::any_of(part.sighting.ranks,
                                   [&](RankPid rank) { return is_it({part.host, rank.pid}); });
    };
    const auto is_known = [this](HostPid process) { return std::ranges::binary_search(processes_, process); };
    const auto is_of_other_run = [this](HostPid process) { return of_other_runs_.contains(process); };
    // Ranks that we know go first, so that another run with the same keys cannot displace them.
    FoundJob job;
    for (const bool known : {true, false}) {
        for (const auto& part : parts) {
            breathe();
            if (has_one_that(part, is_known) != known || (!known && has_one_that(part, is_of_other_run)))
                continue;
            if (job.has_room_for(part.sighting)) {
                job.add(*part.host, part.sighting);
            } else if (part.sighting.launcher != "torchrun") {  // Whose next attempt is the same job.
                for (const auto rank : part.sighting.ranks) job.of_other_runs.emplace(part.host, rank.pid);
            }
        }
    }
    return job;
}

void JobWatch::learn(const FoundJob& job) {
    whole_ = has_every_rank(job);
    processes_ = job.processes();
    of_other_runs_.insert(job.of_other_runs.begin(), job.of_other_runs.end());
    for (const auto& [host, sighting] : job.parts) {
        breathe();
        known_hosts_.insert(host);
        if (!sighting.ranks.empty()) rank_hosts_.insert(host);
        keys_.insert(sighting.keys.begin(), sighting.keys.end());
        roll_call_.expect(sighting.placement);
    }
    if (!job.slurm_allocation().empty()) allocation_ = job.slurm_allocation();
    if (job.ranks.empty()) return;
    auto summary = job.summary();
    summary.id = job_.id;
    job_ = std::move(summary);
}

std::vector<const Host*> JobWatch::troubled_hosts(const FoundJob& job) const {
    std::set<const Host*> hosts;
    for (const auto& name : options_.hosts) hosts.insert(fleet_.find(name));
    if (!has_every_rank(job)) {
        hosts.insert(known_hosts_.begin(), known_hosts_.end());
        if (!job.is_located()) std::ranges::copy(explorer_.visited(), std::inserter(hosts, hosts.end()));
    }
    std::vector<const Host*> troubled;
    std::ranges::copy_if(hosts, std::back_inserter(troubled),
                         [&](const Host* host) { return !has_usable_reply(*host) && host->trouble(); });
    return troubled;
}

std::vector<Error> JobWatch::late_hosts(const FoundJob& job) const {
    std::vector<std::string> names;
    auto oldest = Clock::now();
    for (const auto& [host, sighting] : job.parts) {
        if (host->reply()->sequence == sequence_ || sighting.ranks.empty()) continue;
        names.push_back(host->label());
        oldest = std::min(oldest, host->answered_at);
    }
    if (names.empty()) return {};
    return {{fmt::format("the samples from {} are {:.0f} s old: no answer since", brief_hosts(names),
                         to_seconds(Clock::now() - oldest)),
             "check the host's load and network"}};
}

}  // namespace ranktop::fleet
