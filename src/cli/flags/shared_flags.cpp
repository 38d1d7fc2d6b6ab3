#include "cli/flags/shared_flags.hpp"

#include <set>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "cli/embedded.hpp"
#include "launch/host_files.hpp"
#include "model/host_list.hpp"

namespace ranktop::cli {
namespace {

constexpr double max_seconds = 3600;

Result<> apply_pids(const Arguments& typed, fleet::Selection& selection) {
    if (typed.has("--prterun-pid")) {
        if (typed.has("--pid"))
            return bad_usage("--pid and --prterun-pid cannot be used together", "give one of them");
        RANKTOP_LET(pid, typed.count("--prterun-pid", 0));
        selection.pids = {pid};
        selection.pid_is_launcher = true;
    }
    std::set<int> seen;
    for (const auto& list : typed.all("--pid")) {
        // As `pgrep` and `pidof` print them.
        auto words = split_words(list, ", \t\r\n");
        if (words.empty()) words.emplace_back();
        for (const auto word : words) {
            RANKTOP_LET(pid, read_positive("--pid", word));
            if (seen.insert(pid).second) selection.pids.push_back(pid);
        }
    }
    return {};
}

Result<> apply_selection(const Arguments& typed, fleet::Selection& selection) {
    RANKTOP_LET(job_id, typed.text("--job"));
    RANKTOP_LET(name, typed.text("--name"));
    selection.job_id = trim(job_id);
    selection.name = name;
    if (typed.has("--slurm-job")) {
        RANKTOP_LET(job, of_flag("--slurm-job", slurm::JobStep::parse(typed.all("--slurm-job").back())));
        selection.slurm_job = job;
    }
    if (typed.has("--hosts")) {
        RANKTOP_LET(hosts, of_flag("--hosts", launch::parse_host_option(join(typed.all("--hosts"), ","))));
        selection.hosts = hosts;
    }
    return apply_pids(typed, selection);
}

Result<> apply_files(const Arguments& typed, fleet::Selection& selection) {
    RANKTOP_LET(hostfile, typed.text("--hostfile"));
    RANKTOP_LET(rankfile, typed.text("--rankfile"));
    std::vector<std::string> listed;
    if (!hostfile.empty()) {
        RANKTOP_LET(hosts, launch::read_hostfile(hostfile));
        listed = std::move(hosts);
    }
    if (!rankfile.empty()) {
        RANKTOP_LET(placement, launch::read_rankfile(rankfile));
        selection.rankfile = real_path_of_file(rankfile);
        selection.placement = std::move(placement);
        for (const auto& placed : selection.placement) listed.push_back(placed.host);
    }
    std::set<std::string> seen(selection.hosts.begin(), selection.hosts.end());
    for (auto& host : listed) {
        if (!host.empty() && seen.insert(host).second) selection.hosts.push_back(std::move(host));
    }
    return {};
}

Result<> apply_reach(const Arguments& typed, Options& options) {
    RANKTOP_LET(rsh, typed.text("--rsh"));
    RANKTOP_LET(fanout, typed.count("--fanout", options.fanout));
    options.fanout = fanout;
    options.clush = typed.has("--clush");
    if (!rsh.empty()) {
        if (options.clush) return bad_usage("--rsh and --clush cannot be used together", "give one of them");
        RANKTOP_LET(words, of_flag("--rsh", split_command(rsh)));
        options.rsh = words;
    }
    for (const auto& path : typed.all("--agent")) {
        RANKTOP_LET(agent, of_flag("--agent", fleet::read_agent_file(path, {.bytes = agent_image()})));
        options.agents.push_back(std::move(agent));
    }
    return {};
}

void apply_switches(const Arguments& typed, Options& options) {
    options.threads = typed.has("--threads");
    options.details = typed.has("--details");
    options.may_stop = !typed.has("--no-stop");
    options.sudo = typed.has("--sudo");
    options.extras = {.native = typed.has("--native"),
                      .locals = typed.has("--locals") || typed.has("--strings") || typed.has("--evidence"),
                      .strings = typed.has("--strings"),
                      .tasks = typed.has("--tasks"),
                      .evidence = typed.has("--evidence")};
}

}  // namespace

std::vector<Flag> flags_of(Shared set) {
    switch (set) {
        case Shared::choice:
            return {
                {"--job", "ID", "The job that 'ranktop jobs' lists under this id"},
                {"--pid", "PID", "A launcher's whole job, or a plain process; may repeat"},
                {"--prterun-pid", "PID", "The job of this mpirun or prterun"},
                {"--slurm-job", "ID[.STEP]", "What runs in this Slurm job or step"},
                {"--name", "TEXT", "The job whose command contains TEXT"},
                {"--hosts", "LIST", "The job on these hosts: a,b or node[01-04]"},
                {"--hostfile", "FILE", "The job on the hosts of this file"},
                {"--rankfile", "FILE", "The job that this Open MPI rankfile lays out"},
                {"--rsh", "COMMAND", "Use this in place of ssh or srun: 'kubectl exec -i {host} --'"},
                {"--clush", "", "Reach hosts by ClusterShell, through the gateways of its topology.conf"},
                {"--fanout", "N", "At most N logins at a time by ssh or --rsh (default 32)"},
                {"--agent", "PATH", "The ranktop program for hosts with another processor; may repeat"},
                {"--sudo", "", "Read the ranks as root, through 'sudo -n'"},
            };
        case Shared::ranks:
            return {
                {"--ranks", "LIST", "Only these ranks: 0-3,8"},
                {"--no-stop", "", "Never pause a thread; leave out stacks that need it"},
            };
        case Shared::stacks:
            return {
                {"--refresh", "SECONDS", "Time between samples (default 1)"},
                {"--threads", "", "Show all threads"},
                {"--details", "", "Show pid, memory, command and Python version"},
                {"--native", "", "Add C, C++ and Fortran frames, and their threads"},
                {"--locals", "", "Show variables, and where ranks differ in them"},
                {"--strings", "", "Like --locals, with the text of strings, which may be secret"},
                {"--tasks", "", "Show suspended asyncio tasks"},
                {"--pythonpath", "PATH", "Ignored; accepted for mpiptop's scripts"},
            };
    }
    return {};
}

Result<> apply_shared_flags(const Verb& verb, Options& options) {
    const auto& typed = options.typed;
    apply_switches(typed, options);
    RANKTOP_TRY(apply_selection(typed, options.selection));
    RANKTOP_LET(timeout, typed.duration("--timeout", {0.1, max_seconds}, options.timeout));
    RANKTOP_LET(refresh,
                typed.duration("--refresh", {verb.name == "once" ? 0 : 0.01, max_seconds}, options.refresh));
    RANKTOP_LET(format, typed.one_of("--format", verb.formats));
    options.timeout = timeout;
    options.refresh = refresh;
    options.format = format;
    if (typed.has("--ranks")) {
        RANKTOP_LET(ranks, of_flag("--ranks", RankSet::parse(typed.all("--ranks").back())));
        options.ranks = ranks;
    }
    RANKTOP_TRY(apply_reach(typed, options));
    return apply_files(typed, options.selection);
}

}  // namespace ranktop::cli
