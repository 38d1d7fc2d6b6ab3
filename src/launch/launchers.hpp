#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"

namespace ranktop::launch {

/// What all ranks of one job have in common. It is empty when the launcher tells them nothing of the kind.
struct Identity {
    enum class Site { other, launcher, first_rank };

    std::string label;        ///< A job id, or what tells apart two jobs that meet at one address.
    std::string host;         ///< Where the launcher or the rendezvous is.
    std::string port;         ///< Its port there; for Open MPI 5, its pid.
    Site site = Site::other;  ///< What runs on `host`.

    [[nodiscard]] bool empty() const { return label.empty() && host.empty(); }
    [[nodiscard]] std::string key() const;
    bool operator==(const Identity&) const = default;
};

/// What gives a rank its variables.
enum class Starter {
    daemon,
    parent,  ///< Its parent is the launcher, whatever program that is.
    /// A script or the program itself. The variables may then only echo a real launcher's, and rank 0 may be
    /// the parent of the others.
    script,
};

/// The MPI libraries whose ranks can find each other under a launcher.
enum class Carries { no_mpi, open_mpi, mpich, any_mpi };

/// What a launcher says of the hosts of its job.
struct NodeVariables {
    std::array<std::string_view, 2> index;
    std::array<std::string_view, 2> count;
    std::string_view names;  ///< A list in Slurm's notation.
};

/// A row of the table of launchers. Where two variables are given, the first that is set counts.
struct Launcher {
    std::string_view name;
    std::string_view marker;  ///< A variable that must be set too, where others use the same rank variable.
    std::array<std::string_view, 2> rank;
    std::string_view local_rank;
    std::array<std::string_view, 2> size;
    std::string_view local_size;
    Identity (*identify)(const Environment&);
    Starter starter = Starter::daemon;
    Carries carries = Carries::no_mpi;
    NodeVariables nodes;
};

/// The table, in the order in which launchers usually nest: the innermost first.
std::span<const Launcher> launchers();

/// Whether the variables that mark the launcher are set, whatever their values.
bool is_present(const Launcher& launcher, const Environment& environment);

/// Whether `inner` has already accounted for the variable that gives `outer`'s rank.
bool explains(const Launcher& inner, const Launcher& outer);

/// What one launcher's variables say of a process.
struct Claim {
    const Launcher* launcher = nullptr;
    int rank = 0;
    std::optional<int> local_rank;
    std::optional<int> size;
    std::optional<int> local_size;
    Identity identity;

    [[nodiscard]] bool is_set_by_hand() const { return launcher->starter == Starter::script; }
    bool operator==(const Claim&) const = default;
};

/// The claims of all launchers around a process, the one that is usually innermost first. Variables that are
/// not numbers, or that put a rank beyond the size, make no claim.
std::vector<Claim> read_claims(const Environment& environment);

/// Drops the claims set by hand that speak of no more ranks than a real launcher has started:
/// `export RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS` starts no second job.
void drop_echoes(std::vector<Claim>& claims);

/// For a child of `torch.multiprocessing.spawn`, which sets no variables. `parent` is a key of its parent's.
Claim spawn_claim(int index, std::optional<int> count, std::string parent);

/// Open MPI 5 names a job after the host and pid of its launcher.
Identity prterun_identity(std::string_view host, int pid);

/// A launcher that listens on `HOST:PORT`, as in Hydra's `--control-port`.
Identity endpoint_identity(std::string_view endpoint);

}  // namespace ranktop::launch
