#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/drift/drift.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/probe/gather.hpp"
#include "cli/probe/saved.hpp"
#include "fleet/slurm_choice.hpp"
#include "launch/allocation.hpp"
#include "view/json/probe_documents.hpp"
#include "view/text/probe/probe_text.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;
using Reports = std::vector<HostReport>;
using Hosts = std::vector<const fleet::Host*>;

/// From a cold network file system it can take this long.
constexpr auto default_import_timeout = 90s;

bool names_a_job(const Options& options) {
    auto beyond_hosts = options.selection;
    beyond_hosts.hosts.clear();
    return !beyond_hosts.empty() || !options.ranks.empty();
}

bool is_this_host_alone(const Options& options) {
    return options.selection.empty() && options.ranks.empty() && !options.typed.has("--allocation") &&
           !options.typed.has("--diff");
}

Result<Reports> saved_reports(const Options& options) {
    if (!options.selection.empty() || !options.ranks.empty() || options.typed.has("--python") ||
        options.typed.has("--import-torch") || options.typed.has("--allocation")) {
        return bad_usage("--diff compares saved reports, and looks at no host, job or interpreter",
                         "save today's report first: ranktop probe --format json >today.json");
    }
    const auto paths = options.typed.all("--diff");
    const auto salt = random_salt();
    Reports reports;
    for (const auto& path : paths) {
        RANKTOP_LET(saved, read_saved_reports(path, salt));
        std::ranges::move(saved, std::back_inserter(reports));
    }
    if (reports.size() < 2)
        return bad_usage("--diff needs two reports to compare", "write it like: --diff A.json B.json");
    return reports;
}

Result<wire::ProbeOrder> order_for(const Options& options) {
    RANKTOP_LET(python, options.typed.text("--python"));
    // Other hosts start in another folder. Links stay, since one makes a virtual environment.
    if (python.contains('/') && !python.starts_with('/'))
        python = read_link("/proc/self/cwd").value_or(".") + "/" + python;
    if (is_this_host_alone(options) && !python.empty()) {
        const auto path = python.contains('/') ? python : find_program(python).value_or("");
        if (path.empty()) return fail("--python: there is no " + python + " on PATH", "give its whole path");
        if (::access(path.c_str(), X_OK) != 0)
            return fail("--python: " + fail_errno(path).error().cause,
                        "give an interpreter, or the folder of its environment");
    }
    return wire::ProbeOrder{.full = options.typed.has("--full"),
                            .import_torch = options.typed.has("--import-torch"),
                            .python = python,
                            .salt = random_salt()};
}

Result<Hosts> hosts_of_allocation(fleet::Fleet& fleet, const Options& options) {
    const auto environment = Environment::of_this_process();
    const auto& chosen = options.selection.slurm_job;
    Hosts hosts;
    if (chosen || !launch::slurm_job_of(environment).empty()) {
        const auto id = chosen ? chosen->job : launch::allocation_of(environment);
        RANKTOP_LET(allocations,
                    fleet::running_allocations(fleet.loop(), id, Clock::now() + options.timeout));
        for (const auto& allocation : allocations) {
            // The other tasks of an array come with the one that bears the array's number.
            if (chosen || allocation.id == id || allocation.is_heterogeneous())
                std::ranges::copy(fleet.reach(allocation), std::back_inserter(hosts));
        }
    } else {
        RANKTOP_LET(names, launch::allocated_hosts(environment));
        for (const auto& name : names) hosts.push_back(&fleet.reach(name));
    }
    if (hosts.empty())
        return fail("--allocation: this shell is in no Slurm, PBS or LSF job",
                    "choose one with --slurm-job, or give --hosts");
    return hosts;
}

/// Nothing if it is a job that is to be probed.
Result<std::optional<Hosts>> hosts_without_job(Session& session, const Options& options) {
    const auto& selection = options.selection;
    auto beyond_allocation = options;
    beyond_allocation.selection.slurm_job.reset();
    const bool only_allocation = !names_a_job(beyond_allocation) && selection.hosts.empty();
    bool wants_nodes = options.typed.has("--allocation");
    if (wants_nodes && !only_allocation)
        return bad_usage("--allocation chooses the hosts itself", "give it alone, or with --slurm-job");
    if (!wants_nodes && only_allocation && selection.slurm_job && selection.slurm_job->step.empty()) {
        RANKTOP_LET(found,
                    search_jobs(session.explorer(), selection, {.deadline = Clock::now() + options.timeout}));
        wants_nodes = found.jobs.empty() && found.unvisited.empty();
    }
    if (wants_nodes) return hosts_of_allocation(session.fleet(), options);
    if (names_a_job(options)) return std::nullopt;
    if (selection.hosts.empty()) return Hosts{&session.fleet().local()};
    Hosts hosts;
    for (const auto& name : selection.hosts) hosts.push_back(&session.fleet().reach(name));
    return hosts;
}

/// A fleet raises our limit, and agents inherit that here and through srun.
void correct_open_files(const fleet::Fleet& fleet, Reports& reports, rlim_t ours) {
    for (auto& report : reports) {
        const auto* host = fleet.find(report.host);
        if (host == nullptr || !report.facts["limits"]) continue;
        if (host->route == fleet::Route::local || host->route == fleet::Route::srun)
            report.facts.at("limits")
                .at("open_files")
                .set("soft", host->route == fleet::Route::local ? Fact(ours) : Fact());
    }
}

/// None if the user leaves first.
Result<Reports> live_reports(EventLoop& loop, const Options& options) {
    RANKTOP_LET(order, order_for(options));
    const bool slow = order.import_torch && !options.typed.has("--timeout");
    const Duration patience = slow ? default_import_timeout : options.timeout;
    rlimit open_files{};
    ::getrlimit(RLIMIT_NOFILE, &open_files);

    Session session(loop, options);
    RANKTOP_LET(hosts, hosts_without_job(session, options));
    if (!hosts) {
        RANKTOP_LET(attached, session.attach(Session::Haste::patient));
        if (!attached) return {};
    }
    const ProgressLine line(loop, [&] { return session.progress(); });
    Reports reports;
    if (hosts) {
        reports = reports_of_hosts(session.fleet(), *hosts, order, Clock::now() + patience);
        correct_open_files(session.fleet(), reports, open_files.rlim_cur);
    } else {
        session.request().want_stacks = false;
        const auto snapshot = session.look(options.timeout, {});
        if (loop.stopped()) return {};
        if (snapshot->ended) return fail("the job ended before it could be read");
        if (snapshot->ranks.empty())
            return fail("the job's launcher has started no rank yet", "try again in a moment");
        reports = reports_of_job(session, *snapshot, order, Clock::now() + patience);
    }
    measure_clocks(session.fleet(), reports, Clock::now() + options.timeout / 10);
    return reports;
}

bool anything_was_read(const HostReport& report) {
    const auto& ranks = report.facts["ranks"].members;
    return report.answered() &&
           (ranks.empty() || std::ranges::any_of(ranks, [](const Fact& rank) { return !rank["error"]; }));
}

Result<int> run_probe(EventLoop& loop, const Options& options) {
    RANKTOP_LET(reports, options.typed.has("--diff") ? saved_reports(options) : live_reports(loop, options));
    if (reports.empty() || loop.stopped()) return exit_done;
    const auto drift = drift::drift_of(reports);
    // Hosts are compared by all their packages, whichever are then listed.
    for (auto& host : reports) {
        if (!options.typed.has("--full") && host.file.empty()) keep_key_packages(host.facts);
    }
    // The text shows them too, but a person may never see a text that is piped.
    if (options.format != "text" || ::isatty(STDOUT_FILENO) == 0)
        std::ranges::for_each(drift.problems, report);
    if (options.wants_json()) {
        RANKTOP_TRY(print(is_this_host_alone(options) ? host_report_json(reports.front(), drift)
                                                      : host_reports_json(reports, drift)));
    } else {
        RANKTOP_TRY(print(options.format == "markdown"
                              ? probe_markdown(reports, drift)
                              : probe_text(reports, drift, detect_text_style(STDOUT_FILENO))));
    }
    if (std::ranges::none_of(reports, anything_was_read)) return exit_failed;
    return drift.differences.empty() ? exit_done : exit_finding;
}

}  // namespace

Verb probe_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop probe                         this host, and the python on PATH
  ranktop probe --python .venv/bin/python --format markdown
  ranktop probe --hosts node[01-16]     what differs between these hosts
  ranktop probe --slurm-job 4121        what differs between a job's ranks
  ranktop probe --full --format json >today.json
  ranktop probe --diff yesterday.json today.json

With nothing chosen it reports this host. Secrets are masked.
Exits with 3 if hosts, ranks or reports differ, and with 1 if none could be read.)";
    return {
        .name = "probe",
        .help = "Report the environment, and find the host that differs",
        .examples = examples,
        .shared = {Shared::choice},
        .flags = {{"--full", "", "List every package, variable and library, and compare them all"},
                  {"--python", "EXE", "The interpreter whose packages to list, or its environment's folder"},
                  {"--import-torch", "", "Also ask torch itself, in a child process (waits up to 90 s)"},
                  {"--diff", "FILE...", "Compare saved JSON reports, ranktop's or sysprobe's"},
                  {"--allocation", "", "The nodes of the allocation, whatever runs on them"},
                  {"--ranks", "LIST", "Only these ranks of the job: 0-3,8"},
                  {"--hosts", "LIST", "These hosts, as you find them on logging in: a,b or node[01-04]"},
                  {"--hostfile", "FILE", "The hosts in this file"}},
        .formats = {"text", "json", "markdown"},
        .run = run_probe};
}

}  // namespace ranktop::cli
