#include "cli/job/session.hpp"

#include <unistd.h>

#include <tuple>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/embedded.hpp"
#include "cli/job/slabs.hpp"
#include "cli/output.hpp"
#include "model/host_list.hpp"
#include "model/packed_ranks.hpp"
#include "view/text/jobs_text.hpp"
#include "view/text/usage/usage_text.hpp"
#include "view/tui/job_picker.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

/// In the order of `found.jobs`, then of `found.unvisited`.
std::vector<Job> summaries(const fleet::SearchResult& found) {
    std::vector<Job> jobs;
    jobs.reserve(found.jobs.size() + found.unvisited.size());
    for (const auto& job : found.jobs) jobs.push_back(job.summary());
    for (const auto& job : found.unvisited) {
        jobs.push_back({.id = job.id,
                        .launcher = "slurm",
                        .command = job.name,
                        .hosts = job.nodes,
                        .slurm_job = job.label});
    }
    return jobs;
}

std::string bar_of_hosts(const fleet::Fleet& fleet, std::size_t awaited) {
    const std::size_t total = std::ranges::count_if(
        fleet.hosts(), [](const fleet::Host& host) { return host.status != fleet::Host::Status::unused; });
    const auto done = total - std::min(awaited, total);
    const auto bar = progress_bar(static_cast<double>(done) / static_cast<double>(total), 20, false);
    return fmt::format("{} {} of {}", bar.text(), done, count_of(total, "host"));
}

std::unexpected<Error> several_jobs(const std::vector<Job>& jobs) {
    std::ignore = write_all(STDERR_FILENO, jobs_text(jobs, detect_text_style(STDERR_FILENO)));
    return fail(fmt::format("there are {} jobs", jobs.size()),
                fmt::format("choose one, as in: --job {}", jobs.front().id));
}

}  // namespace

Session::Session(EventLoop& loop, const Options& options)
    : options_(options),
      fleet_(loop, {.agent_image = agent_image(),
                    .rsh = options.rsh,
                    .timeout = options.timeout,
                    .privilege = options.sudo ? fleet::Privilege::sudo : fleet::Privilege::user,
                    .program = fleet::ProgramFile::of("/proc/self/exe"),
                    .other_agents = options.agents,
                    .clush = options.clush,
                    .fanout = options.fanout}),
      explorer_(fleet_) {}

Result<std::vector<Job>> Session::list_jobs() {
    RANKTOP_LET(found, search(options_.selection, Haste::patient, false));
    auto jobs = summaries(found);
    // An empty list must not pass for a fact when we could not look.
    if (jobs.empty() && !found.problems.empty()) {
        std::for_each(found.problems.begin(), found.problems.end() - 1, report);
        return std::unexpected(found.problems.back());
    }
    std::ranges::for_each(found.problems, report);
    if (jobs.empty() && !options_.wants_json()) report(found.why_none);
    return jobs;
}

Result<bool> Session::attach(Haste haste) {
    return attach_to(options_.selection, haste);
}

Result<fleet::SearchResult> Session::search(const fleet::Selection& selection, Haste haste,
                                            bool prefer_enclosing) {
    const ProgressLine line(fleet_.loop(), [this] { return progress(); });
    const auto now = Clock::now();
    // A silent host must leave time to read the others.
    const auto deadline = now + options_.timeout - std::min<Duration>(options_.timeout / 4, 5s);
    auto found = search_jobs(explorer_, selection,
                             {.deadline = deadline,
                              .settle_for_one = haste == Haste::eager ? now + 1s : Deadline::max(),
                              .prefer_enclosing = prefer_enclosing});
    first_deadline_ = std::max(now, fleet_.last_turn()) + options_.timeout;
    return found;
}

Result<bool> Session::attach_to(const fleet::Selection& selection, Haste haste) {
    RANKTOP_LET(found, search(selection, haste, true));
    if (fleet_.loop().stopped()) return false;
    const auto jobs = summaries(found);
    if (jobs.empty()) {
        std::ranges::for_each(found.problems, report);
        return std::unexpected(found.why_none);
    }
    RANKTOP_LET(chosen, choose(jobs));
    if (!chosen) return false;
    if (*chosen >= found.jobs.size()) {
        return attach_to(
            {.slurm_job = slurm::JobStep{.job = found.unvisited[*chosen - found.jobs.size()].label}}, haste);
    }
    RANKTOP_TRY(check_ranks(found.jobs[*chosen]));
    watch(found.jobs[*chosen], found, selection);
    return true;
}

Result<std::optional<Job>> Session::try_attach(const fleet::Selection& selection) {
    RANKTOP_LET(found, search_jobs(explorer_, selection,
                                   {.deadline = Clock::now() + options_.timeout, .only_enclosing = true}));
    const auto jobs = summaries(found);
    if (jobs.size() > 1) return several_jobs(jobs);
    if (found.jobs.empty()) return std::nullopt;
    RANKTOP_TRY(check_ranks(found.jobs.front()));
    watch(found.jobs.front(), found, selection);
    return jobs.front();
}

void Session::watch(const fleet::FoundJob& job, const fleet::SearchResult& found,
                    const fleet::Selection& selection) {
    if (std::cmp_greater_equal(job.size().value_or(0), many_ranks)) allocate_from_slabs();
    watch_.emplace(
        explorer_, job, found.request,
        fleet::WatchOptions{.ranks = options_.ranks,
                            .want_source = !options_.wants_json(),
                            .may_stop = options_.may_stop,
                            .placement = selection.placement,
                            .hosts = selection.pids.empty() ? selection.hosts : std::vector<std::string>{}});
}

bool Session::await_next_job() {
    const auto& chosen = options_.selection;
    const bool one_step =
        chosen.slurm_job ? !chosen.slurm_job->step.empty() : !chosen.job_id.empty() || !chosen.pids.empty();
    if (watch_->slurm_allocation().empty() || one_step) return false;
    const fleet::Selection selection{.slurm_job = slurm::JobStep{.job = watch_->slurm_allocation()},
                                     .name = chosen.name};
    // Each search asks Slurm's controller, so they get rarer.
    for (auto pause = 1s; !fleet_.loop().stopped(); pause = std::min(pause * 2, 30s)) {
        const auto found = search_jobs(explorer_, selection, {.deadline = Clock::now() + options_.timeout});
        if (!found && found.error().code != EAGAIN) break;
        if (found && found->jobs.size() == 1) {
            watch(found->jobs.front(), *found, selection);
            return true;
        }
        fleet_.loop().run_until([] { return false; }, Clock::now() + pause);
    }
    return false;
}

Result<std::optional<std::size_t>> Session::choose(const std::vector<Job>& jobs) {
    if (jobs.size() == 1) return 0;
    if (!has_terminal()) return several_jobs(jobs);
    auto chosen = tui::pick_job(fleet_.loop(), jobs);
    first_deadline_.reset();
    return chosen;
}

Result<> Session::check_ranks(const fleet::FoundJob& job) const {
    const auto size = job.size();
    if (options_.ranks.empty() || !size || options_.ranks.last() < *size) return {};
    const auto error = fail(fmt::format("--ranks: there is no rank {}: the job has {}", options_.ranks.last(),
                                        count_of(*size, "rank")),
                            fmt::format("choose from 0 to {}", *size - 1));
    if (options_.ranks.first() >= *size) return error;
    report(error.error());
    return {};
}

std::shared_ptr<const Snapshot> Session::look(Duration patience, const Extras& extras,
                                              fleet::JobWatch::Use use) {
    request().extras = extras;
    if (extras.evidence) request().want_source = true;
    const auto limit = std::exchange(first_deadline_, std::nullopt).value_or(Deadline::max());
    return watch_->look(std::min(limit, Clock::now() + patience), use);
}

std::string Session::progress() const {
    std::vector<std::string> awaited;
    for (const auto& host : fleet_.hosts()) {
        if (host.owing_since) awaited.push_back(host.label());
    }
    if (awaited.empty()) return "looking for the job";
    return fmt::format("{}; waiting for {}", bar_of_hosts(fleet_, awaited.size()), compress_hosts(awaited));
}

std::string Session::arrivals() const {
    const auto awaited = std::ranges::count_if(fleet_.hosts(), [](const fleet::Host& host) {
        return host.owing_since && host.failures == 0 && host.answered_at == Clock::time_point();
    });
    return awaited == 0 ? "" : bar_of_hosts(fleet_, awaited);
}

}  // namespace ranktop::cli
