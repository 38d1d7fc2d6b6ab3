#include "fleet/job_search.hpp"

#include <unistd.h>

#include <fmt/core.h>

#include "base/text.hpp"
#include "fleet/slurm_choice.hpp"
#include "launch/allocation.hpp"
#include "model/host_list.hpp"

namespace ranktop::fleet {
namespace {

using Part = FoundJob::Part;

constexpr std::size_t max_allocations_visited = 8;

class Search {
public:
    Search(Explorer& explorer, Selection selection, const SearchOptions& options)
        : explorer_(explorer),
          fleet_(explorer.fleet()),
          selection_(std::move(selection)),
          options_(options) {}

    Result<SearchResult> run();

private:
    Result<> visit_slurm_job(const slurm::JobStep& chosen);
    void visit_slurm_jobs(std::vector<slurm::Allocation> allocations);
    void visit_enclosing_allocation();
    void visit_own_slurm_jobs();
    Result<> resolve_pids();

    [[nodiscard]] std::vector<FoundJob> gather() const;
    [[nodiscard]] bool is_chosen(const FoundJob& job) const;
    [[nodiscard]] bool has_chosen_pid(const FoundJob& job) const;
    void explore();
    [[nodiscard]] Deadline deadline() const;
    [[nodiscard]] Error why_none() const;

    Explorer& explorer_;
    Fleet& fleet_;
    Selection selection_;
    SearchOptions options_;
    SearchResult result_;
    std::vector<const Host*> named_hosts_;
    const Host* pid_host_ = nullptr;
    std::vector<slurm::Allocation> chosen_allocations_;
    std::string enclosing_allocation_;
    std::vector<slurm::Allocation> own_allocations_;
    std::string waiting_job_;
    bool asked_slurm_ = false;
    std::uint64_t sequence_ = 0;
    Clock::time_point began_ = Clock::now();
};

Result<SearchResult> Search::run() {
    if (const auto id = slurm::JobStep::parse(selection_.job_id); id && slurm::is_installed()) {
        selection_.slurm_job = *id;
        selection_.job_id.clear();
    }
    explorer_.visit(selection_.hosts);
    for (const auto& name : selection_.hosts) named_hosts_.push_back(fleet_.find(name));
    if (!selection_.pids.empty()) {
        RANKTOP_TRY(resolve_pids());
    } else {
        sequence_ = fleet_.ask(result_.request);
    }

    if (selection_.slurm_job) {
        RANKTOP_TRY(visit_slurm_job(*selection_.slurm_job));
    } else if (selection_.pids.empty() && selection_.hosts.empty()) {
        visit_enclosing_allocation();
        if (!enclosing_allocation_.empty()) explore();
        if (result_.jobs.empty() && (enclosing_allocation_.empty() || !options_.only_enclosing)) {
            enclosing_allocation_.clear();
            visit_own_slurm_jobs();
        }
    }
    if (result_.jobs.empty()) explore();

    auto hosts = explorer_.visited();
    if (std::ranges::count(hosts, &fleet_.local()) == 0) hosts.push_back(&fleet_.local());
    std::ranges::move(describe_troubles(hosts), std::back_inserter(result_.problems));
    result_.why_none = why_none();
    return std::move(result_);
}

Result<> Search::visit_slurm_job(const slurm::JobStep& chosen) {
    RANKTOP_LET(allocations, running_allocations(fleet_.loop(), chosen.job, options_.deadline));
    chosen_allocations_ = allocations;
    visit_slurm_jobs(std::move(allocations));
    return {};
}

void Search::visit_slurm_jobs(std::vector<slurm::Allocation> allocations) {
    if (allocations.size() > max_allocations_visited) {
        if (!selection_.name.empty() || !selection_.job_id.empty()) {
            result_.problems.push_back({fmt::format("your {} Slurm jobs are too many to look into, and are "
                                                    "known only by their names in Slurm",
                                                    allocations.size()),
                                        "choose one with --slurm-job"});
        }
        result_.unvisited = std::move(allocations);
        std::erase_if(result_.unvisited, [&](const slurm::Allocation& job) {
            return !selection_.job_id.empty() || !job.name.contains(selection_.name);
        });
        return;
    }
    for (const auto& allocation : allocations) explorer_.visit(allocation);
}

void Search::visit_enclosing_allocation() {
    const auto environment = Environment::of_this_process();
    const auto hosts = launch::allocated_hosts(environment);
    if (hosts) explorer_.visit(*hosts);
    if (!hosts) result_.problems.push_back(hosts.error());
    if (!selection_.empty() || !options_.prefer_enclosing) return;
    enclosing_allocation_ = launch::allocation_of(environment);
    if (!launch::slurm_job_of(environment).empty())
        explorer_.visit_slurm_job(enclosing_allocation_, options_.deadline);
}

void Search::visit_own_slurm_jobs() {
    if (!slurm::is_installed()) return;
    // A job in plain sight is not kept waiting by a Slurm that is down, or that is merely installed.
    const bool configured = slurm::looks_configured();
    if (!configured) fleet_.wait(options_.deadline);
    if (!configured && !gather().empty()) return;
    const auto patience = configured ? fleet_.timeout() / 3 : fleet_.timeout() / 10;
    const auto deadline = std::min(options_.deadline, Clock::now() + patience);
    auto jobs = slurm::jobs_of_user(fleet_.loop(), ::geteuid(), deadline);
    if (!jobs && configured) result_.problems.push_back(jobs.error());
    if (!jobs && configured && Clock::now() >= deadline) {
        // A second wait for Slurm would leave no time to log in, so it is given up on for these jobs too.
        for (const auto& job : gather()) explorer_.visit_slurm_job(job.slurm_allocation(), deadline);
    }
    if (!jobs) return;
    asked_slurm_ = true;
    const auto waiting = std::ranges::find(*jobs, false, &slurm::Allocation::has_processes);
    if (waiting != jobs->end()) waiting_job_ = describe_waiting(*waiting);
    std::erase_if(*jobs, [](const slurm::Allocation& job) { return !job.has_processes(); });
    own_allocations_ = *jobs;
    visit_slurm_jobs(std::move(*jobs));
}

/// Learns what the chosen pids are. srun is no relative of its tasks, so its pid becomes the choice of its
/// step.
Result<> Search::resolve_pids() {
    fleet_.wait(options_.deadline);
    pid_host_ = named_hosts_.size() == 1 ? &named_hosts_.front()->itself() : &fleet_.local();
    if (pid_host_->identity) {
        result_.request.pids = selection_.pids;
        result_.request.pid_machine = pid_host_->identity->machine;
        sequence_ = fleet_.ask(result_.request);
        fleet_.wait(options_.deadline);
    }
    if (pid_host_->reply() == nullptr) return std::unexpected(describe_troubles({pid_host_}).at(0));
    named_hosts_.clear();

    const auto jobs = gather();
    const auto is_plain = [](const FoundJob& job) { return job.lead().launcher == chosen_launcher; };
    const int pid = selection_.pids.front();
    const auto no_process = [&](int absent) {
        return fail(fmt::format("there is no process {} on {}", absent, pid_host_->label()),
                    "check the pid, or say which host it is on with --hosts");
    };
    if (jobs.empty()) return no_process(pid);
    if (selection_.pid_is_launcher && is_plain(jobs.front())) {
        return fail(fmt::format("process {} is not a launcher of yours", pid),
                    "give the pid of your mpirun or prterun, or use --pid to look at that process alone");
    }
    if (jobs.size() > 1 && std::ranges::any_of(jobs, is_plain)) {
        return fail("--pid names both a launcher and other processes",
                    "give one job's launcher, or only plain processes");
    }
    for (const int chosen : is_plain(jobs.front()) ? std::vector<int>{} : selection_.pids) {
        const auto launches = [&](const Sighting& sighting) {
            return std::ranges::count(sighting.launcher_pids, chosen) > 0;
        };
        if (std::ranges::none_of(pid_host_->reply()->sightings, launches)) return no_process(chosen);
    }
    if (jobs.front().lead().launcher != "srun") return {};

    auto pids = jobs.front().lead().launcher_pids;
    RANKTOP_LET(step, slurm::step_of_srun(fleet_.loop(), pid_host_->identity->name, pids, options_.deadline));
    const auto chosen = slurm::JobStep::parse(step.value_or(""));
    if (!chosen)
        return fail(fmt::format("srun {} has not started a step yet", pid), "try again once its job runs");
    selection_.slurm_job = *chosen;
    selection_.pids.clear();
    result_.request = {};
    sequence_ = fleet_.ask(result_.request);
    return {};
}

bool Search::has_chosen_pid(const FoundJob& job) const {
    return job.any_part([&](const Part& part) {
        const auto& launchers = part.sighting.launcher_pids;
        return part.host == pid_host_ &&
               (part.sighting.launcher == chosen_launcher ||
                std::ranges::find_first_of(launchers, selection_.pids) != launchers.end());
    });
}

bool Search::is_chosen(const FoundJob& job) const {
    const auto is_enclosed = [&](const Part& part) {
        return part.sighting.allocation == enclosing_allocation_;
    };
    return (selection_.pids.empty() || has_chosen_pid(job)) &&
           (!selection_.slurm_job || is_in_step(job, chosen_allocations_, selection_.slurm_job->step)) &&
           (named_hosts_.empty() || is_on_hosts(job, named_hosts_)) &&
           (enclosing_allocation_.empty() || job.any_part(is_enclosed));
}

std::vector<FoundJob> Search::gather() const {
    std::vector<Part> sightings;
    for (const auto& host : fleet_.hosts()) {
        if (host.reply() == nullptr || host.reply()->sequence != sequence_) continue;
        for (const auto& sighting : host.reply()->sightings) sightings.push_back({&host, sighting});
    }
    auto jobs = catalog_jobs(std::move(sightings));
    std::erase_if(jobs, [&](const FoundJob& job) { return !is_chosen(job); });
    if (!selection_.placement.empty()) keep_matching_rankfile(jobs, selection_);
    // A job's id and command may be known only once its leads have been followed.
    if (!selection_.job_id.empty())
        prefer(jobs, [&](const FoundJob& job) { return job.summary().id == selection_.job_id; });
    if (!selection_.name.empty())
        prefer(jobs, [&](const FoundJob& job) { return runs_command(job, selection_.name); });
    return jobs;
}

void Search::explore() {
    const auto is_named = [&](const FoundJob& job) {
        return (selection_.job_id.empty() || job.summary().id == selection_.job_id) &&
               runs_command(job, selection_.name);
    };
    const bool exact = !selection_.pids.empty() || !selection_.job_id.empty();
    const auto enough = [&](const std::vector<FoundJob>& jobs) {
        if (std::ranges::count_if(jobs, is_named) != 1) return false;
        if (exact && jobs.size() == 1 && jobs.front().is_located()) return true;
        // Slurm knows of another job, which must not lose to the first that happens to answer.
        const auto found = std::ranges::find_if(jobs, is_named)->slurm_allocation();
        const auto is_rival = [&](const slurm::Allocation& own) { return !exact && own.id != found; };
        return Clock::now() >= options_.settle_for_one && std::ranges::none_of(own_allocations_, is_rival);
    };
    for (Deadline until; Clock::now() >= until && until < deadline();) {
        until = deadline();
        result_.jobs = explorer_.explore([this] { return gather(); }, enough, until);
        if (enough(result_.jobs)) break;
    }
    std::erase_if(result_.jobs, std::not_fn(is_named));
    std::erase_if(result_.jobs, [&](const FoundJob& job) {
        return std::ranges::count(result_.unvisited, job.slurm_allocation(), &slurm::Allocation::id) > 0;
    });
}

/// It moves on by the time for which hosts have waited for their turn.
Deadline Search::deadline() const {
    return options_.deadline + std::max(fleet_.last_turn() - began_, Duration{});
}

Error Search::why_none() const {
    if (!selection_.job_id.empty()) {
        return {fmt::format("there is no job with the id '{}'", selection_.job_id),
                "list the jobs with 'ranktop jobs'"};
    }
    if (!selection_.name.empty()) {
        return {fmt::format("no job's command contains '{}'", selection_.name),
                "list the jobs with 'ranktop jobs', or choose a plain process with --pid"};
    }
    if (const auto& job = selection_.slurm_job) {
        return {fmt::format("found no ranks in Slurm job {}{}{}", job->job, job->step.empty() ? "" : ".",
                            job->step),
                fmt::format("see what it runs with 'squeue --steps -j {}'", job->job)};
    }
    if (!selection_.placement.empty()) {
        return {"no job of yours has its ranks where the rankfile puts them",
                "check that the job is running, or list the jobs with 'ranktop jobs'"};
    }
    if (!selection_.hosts.empty()) {
        return {"no job of yours was found on " + compress_hosts(selection_.hosts),
                "check the hosts and that the job is running, or choose a process with --pid"};
    }
    if (!waiting_job_.empty())
        return {"no job of yours is running: " + waiting_job_, "try again once it runs"};
    return {fmt::format("no job of yours was found on {}{}", fleet_.local().label(),
                        asked_slurm_ ? " or in Slurm" : ""),
            "run ranktop where the job was started, name its hosts with --hosts, choose a process with "
            "--pid, or try 'ranktop demo'"};
}

}  // namespace

Result<SearchResult> search_jobs(Explorer& explorer, const Selection& selection,
                                 const SearchOptions& options) {
    return Search(explorer, selection, options).run();
}

}  // namespace ranktop::fleet
