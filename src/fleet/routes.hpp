#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/child_process.hpp"

namespace ranktop::fleet {

enum class Route { local, ssh, rsh, srun, clush };
enum class Privilege { user, sudo };

/// Whether one command serves many hosts, and gives all of them the same input.
inline bool is_shared_by_hosts(Route route) {
    return route == Route::srun || route == Route::clush;
}

// The remote command is the one word `sh`, with the script on its input. That means the same to csh as to
// bash, and to ssh, which passes it through a shell, as to `kubectl exec`, which does not.

Command local_shell_command(Privilege privilege);
Command ssh_command(const std::string& host, Duration timeout, Privilege privilege);

/// `{host}` in any word stands for the host. If none has it, the host comes after the last.
Command rsh_command(const std::vector<std::string>& words, const std::string& host, Privilege privilege);

/// One step beside the job's own, with one task on each of `nodes`. `job` is a number, or `12+1` for a
/// component of a heterogeneous job. Its output lines start with the task's number.
Command srun_command(const std::string& job, const std::vector<std::string>& nodes, const std::string& script,
                     Duration timeout, Privilege privilege);

/// One session with each of `hosts`, through ClusterShell's gateways if it has any. Its input must start with
/// the script, and its output lines start with the host's name.
Command clush_command(const std::vector<std::string>& hosts, std::size_t script_size, Duration timeout,
                      long file_limit, Privilege privilege);

// These errors do not name the host, so that hosts that fail alike can be reported together.

/// Why a route's command ended, from what it last printed.
Error explain_exit(Route route, int status, std::string_view errors, bool agent_had_started);

Error explain_no_start(Route route, const Error& error);
Error explain_file_limit(long limit);

/// Why the script that starts the agent gave up.
Error explain_notice(std::string_view notice);

Error explain_silence(Route route, Duration waited);

}  // namespace ranktop::fleet
