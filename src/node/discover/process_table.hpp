#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "base/fd.hpp"
#include "launch/launchers.hpp"
#include "launch/programs.hpp"
#include "node/discover/guarded_reads.hpp"
#include "node/procfs/stat.hpp"

namespace ranktop::discover {

/// A process, with what it was started with. Those parts are read once per exec.
struct HostProcess {
    procfs::Stat stat;
    std::vector<std::string> arguments;
    launch::Program program;
    Environment environment;            ///< Empty if it may not be read.
    std::vector<launch::Claim> claims;  ///< Of all launchers around it, the innermost first.
    bool ours = false;                  ///< Started by ranktop to reach a host.
    bool late_rank = false;             ///< Made a rank by its parent, after it started.
    ReadGuard guard;
    ReadGuard file_guard;  ///< For the files that it names, on mounts that may hang.
    const HostProcess* parent = nullptr;
    std::vector<const HostProcess*> children;

    [[nodiscard]] int pid() const { return stat.pid; }
    [[nodiscard]] const launch::Claim* claim() const { return claims.empty() ? nullptr : &claims.front(); }
    [[nodiscard]] bool is(launch::Role role) const { return program.role == role; }
    [[nodiscard]] bool starts_ranks() const { return is(launch::Role::launcher) || is(launch::Role::daemon); }

    /// Parents before their children. It does not look below a process that `skip` accepts, nor list it.
    template <typename Skip>
    [[nodiscard]] std::vector<const HostProcess*> descendants(Skip skip) const;
    [[nodiscard]] std::vector<const HostProcess*> descendants() const;

    /// Whether it has loaded MPI, PyTorch or another library that ranks talk through.
    [[nodiscard]] bool communicates() const;
    [[nodiscard]] bool is_interactive_shell() const;
    /// Whether its parent has put it after a `|`.
    [[nodiscard]] bool reads_a_pipeline() const;

private:
    friend class ProcessTable;

    Fd stat_file_;
    bool resolved_ = false;
    bool below_late_rank_ = false;
    std::optional<Clock::time_point> first_look_;
    Clock::time_point next_look_;
    mutable bool seen_to_communicate_ = false;
};

/// A user's processes on this host (for root, everyone's) and their parents.
class ProcessTable {
public:
    /// Processes in `also` are listed whoever owns them.
    void refresh(uid_t user, const std::vector<int>& also);

    [[nodiscard]] const std::map<int, HostProcess>& processes() const { return processes_; }
    [[nodiscard]] const HostProcess* find(int pid) const;

private:
    HostProcess* update(int pid, std::map<int, HostProcess>& previous);
    void read_new_processes();
    void link();
    void resolve_claims(HostProcess& process);
    static void look_for_late_claim(HostProcess& process);

    std::map<int, HostProcess> processes_;
    std::set<int> kernel_threads_;
};

template <typename Skip>
std::vector<const HostProcess*> HostProcess::descendants(Skip skip) const {
    std::vector<const HostProcess*> found{this};
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const auto* child : found[i]->children) {
            if (!child->ours && !skip(*child)) found.push_back(child);
        }
    }
    found.erase(found.begin());
    return found;
}

}  // namespace ranktop::discover
