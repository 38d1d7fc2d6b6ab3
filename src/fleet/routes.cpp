#include "fleet/routes.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/host_list.hpp"
#include "slurm/queries.hpp"

namespace ranktop::fleet {
namespace {

struct KnownFailure {
    std::string_view sign;
    std::string_view cause;
    std::string_view remedy;
    int code = 0;
};

constexpr std::string_view other_way_in = "check that sshd runs there, or give another way in with --rsh";
constexpr std::string_view check_host = "check that the host is up and can be reached from here";

constexpr std::array known_failures{
    KnownFailure{"password is required", "sudo wants a password, and ranktop never asks for one",
                 "--sudo needs sudo without a password; without root, start the job with 'ranktop run'",
                 EACCES},
    KnownFailure{"Connection refused", "the connection was refused", other_way_in},
    KnownFailure{"Could not resolve hostname", "the name is not known", "check its spelling"},
    KnownFailure{"timed out", "the connection timed out", check_host},
    KnownFailure{"not responding", "it stopped answering", check_host},
    KnownFailure{"No route to host", "there is no route to it", check_host},
    KnownFailure{"Network is unreachable", "there is no route to it", check_host},
    KnownFailure{"Host key verification failed", "ssh does not know or trust its host key",
                 "log in there once with ssh to check the key"},
    KnownFailure{"pam_slurm", "it admits only users who have a job on it", "choose the job with --slurm-job",
                 EACCES},
    KnownFailure{"Permission denied (", "ssh was denied, and ranktop never asks for a password",
                 "set up an ssh key or agent, or for a Slurm job use --slurm-job", EACCES},
};

long whole_seconds(Duration duration) {
    return std::max(1L, std::lround(std::ceil(to_seconds(duration))));
}

Command ending_in_shell(std::vector<std::string> words, Privilege privilege) {
    if (privilege == Privilege::sudo) words.insert(words.end(), {"sudo", "-n"});
    words.emplace_back(words.empty() ? "/bin/sh" : "sh");
    Command command{.words = std::move(words)};
    command.environment.set(own_process_variable, "1");
    // Without a terminal, ssh would ask through a window instead.
    command.environment.set("SSH_ASKPASS_REQUIRE", "never");
    command.environment.remove_prefixed("DISPLAY=");
    return command;
}

}  // namespace

Command local_shell_command(Privilege privilege) {
    return ending_in_shell({}, privilege);
}

Command ssh_command(const std::string& host, Duration timeout, Privilege privilege) {
    // These override only what would prompt, garble the stream, open a port, or make the user's later logins
    // depend on ours. A shared connection that is already open is still used.
    auto command = ending_in_shell({"ssh", "-T", "-x", "-a", "-oBatchMode=yes", "-oClearAllForwardings=yes",
                                    "-oControlMaster=no", "-oRemoteCommand=none", "-oServerAliveInterval=15",
                                    fmt::format("-oConnectTimeout={}", whole_seconds(timeout)), "--", host},
                                   privilege);
    command.one_socket = true;
    return command;
}

Command rsh_command(const std::vector<std::string>& words, const std::string& host, Privilege privilege) {
    constexpr std::string_view placeholder = "{host}";
    auto filled = words;
    for (auto& word : filled) {
        for (auto at = word.find(placeholder); at != std::string::npos;
             at = word.find(placeholder, at + host.size())) {
            word.replace(at, placeholder.size(), host);
        }
    }
    if (filled == words) filled.push_back(host);
    return ending_in_shell(std::move(filled), privilege);
}

Command srun_command(const std::string& job, const std::vector<std::string>& nodes, const std::string& script,
                     Duration timeout, Privilege privilege) {
    const auto leader_and_group = split(job, '+');
    // --whole and --mem=0 share all that the job holds rather than one CPU, on which a rank may spin. The
    // next three keep one node's trouble from ending the other nodes' agents.
    auto command = slurm::command({"srun",
                                   fmt::format("--jobid={}", leader_and_group.front()),
                                   "--overlap",
                                   "--job-name=ranktop",
                                   "--nodelist=" + compress_hosts(nodes),
                                   fmt::format("--nodes={}", nodes.size()),
                                   fmt::format("--ntasks={}", nodes.size()),
                                   "--ntasks-per-node=1",
                                   "--whole",
                                   "--mem=0",
                                   "--no-kill",
                                   "--kill-on-bad-exit=0",
                                   "--wait=0",
                                   "--mpi=none",
                                   "--chdir=/",
                                   "--label",
                                   "--quiet",
                                   fmt::format("--immediate={}", whole_seconds(timeout / 3)),
                                   "/bin/sh",
                                   "-c"});
    // sudo drops the variable that names the node.
    if (privilege == Privilege::sudo)
        command.words.emplace_back(R"(exec sudo -n sh -c "$0" sh "$SLURMD_NODENAME")");
    command.words.push_back(script);
    if (leader_and_group.size() == 2)
        command.words.insert(command.words.begin() + 1,
                             fmt::format("--het-group={}", leader_and_group.back()));
    return command;
}

Command clush_command(const std::vector<std::string>& hosts, std::size_t script_size, Duration timeout,
                      long file_limit, Privilege privilege) {
    // Sessions last, so a smaller fanout would never get to the rest. Gateways hold output back for a quarter
    // of a second unless the grooming delay is below a millisecond, and take 0 for "not given".
    auto command = ending_in_shell(
        {"clush", "--color=never", "--grooming=0.0001", "--option=verbosity=1", "--option=command_timeout=0",
         fmt::format("--option=fd_max={}", file_limit), fmt::format("--fanout={}", hosts.size()),
         fmt::format("--connect_timeout={}", whole_seconds(timeout)), "-w", compress_hosts(hosts)},
        privilege);
    // A host that comes late finds more input behind the script, of which sh itself would swallow some.
    command.words.push_back(fmt::format(R"sh(-c 'eval "$(head -c {})"')sh", script_size));
    command.environment.set("PYTHONUNBUFFERED", "1");
    // Else each gateway is left with a log in /tmp.
    if (!command.environment.has("CLUSTERSHELL_GW_LOG_DIR"))
        command.environment.set("CLUSTERSHELL_GW_LOG_DIR", "/dev/null");
    return command;
}

Error explain_exit(Route route, int status, std::string_view errors, bool agent_had_started) {
    if (errors.contains("GLIBC_")) {
        return {"its C library is older than this build of ranktop needs",
                "use a release of ranktop, which needs only glibc 2.28"};
    }
    for (const auto& known : known_failures) {
        if (route != Route::srun && errors.contains(known.sign))
            return {std::string(known.cause), std::string(known.remedy), known.code};
    }
    const auto lines = split_words(errors, "\r\n");
    const auto said =
        lines.empty() ? fmt::format("status {}", status) : std::string(trim(lines.back()).substr(0, 200));
    if (agent_had_started)
        return {"its agent ended", "ranktop will try again; check the host if this goes on"};
    switch (route) {
        case Route::srun:
            return {"srun failed: " + slurm::complaint(errors), "check the job with 'scontrol show job'"};
        case Route::rsh:
            return {fmt::format("the --rsh command ended ({})", said),
                    "it must run its arguments on the host and pass standard input on, like 'kubectl exec -i "
                    "{host} --'"};
        case Route::ssh:
            return {fmt::format("ssh ended ({})", said), "check that 'ssh HOST sh' starts a shell"};
        case Route::clush:
            return {fmt::format("clush got no shell there ({})", said),
                    "check that 'clush -w HOST true' works"};
        case Route::local: break;
    }
    return {fmt::format("the agent did not start ({})", said), ""};
}

Error explain_no_start(Route route, const Error& error) {
    if (error.code == EMFILE || error.code == EAGAIN)
        return {error.cause,
                "raise the limits on processes and open files (ulimit -u, ulimit -n), or use --clush"};
    if (route == Route::clush) return {error.cause, "install ClusterShell, or leave out --clush"};
    return {error.cause,
            route == Route::local ? "install it" : "install it, or give another way in with --rsh"};
}

Error explain_file_limit(long limit) {
    return {fmt::format("the other hosts take all of the {} files that ranktop may open", limit),
            "have the hard limit raised (ulimit -Hn), or use --clush with gateways, or --slurm-job"};
}

Error explain_notice(std::string_view notice) {
    if (notice.starts_with("arch ")) {
        return {
            fmt::format("its processor is {}, for which this ranktop was not built", notice.substr(5, 20)),
            fmt::format("get this version's ranktop for {}, and name it with --agent PATH",
                        notice.substr(5, 20))};
    }
    if (notice == "damaged") {
        return {"the agent arrived damaged",
                "make sure that the remote shell uses no terminal and that login scripts read no input"};
    }
    return {
        "it has no folder in which the agent may be written and run",
        "free 4 MB in /dev/shm, /tmp or your home there, or set TMPDIR there to a folder not mounted noexec"};
}

Error explain_silence(Route route, Duration waited) {
    return {
        fmt::format("no answer in {:.{}f} s", to_seconds(waited), waited < std::chrono::seconds(1) ? 1 : 0),
        route == Route::local ? "a process there may be stuck in the kernel; raise --timeout"
                              : "check that the host is up, or raise --timeout"};
}

}  // namespace ranktop::fleet
