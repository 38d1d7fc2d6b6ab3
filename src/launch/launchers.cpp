#include "launch/launchers.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "launch/allocation.hpp"
#include "model/host_list.hpp"
#include "model/rank_set.hpp"

namespace ranktop::launch {
namespace {

Identity labelled(std::string_view kind, const std::string& id) {
    return id.empty() ? Identity{} : Identity{.label = std::string(kind) + ':' + id};
}

Identity torch_store(const Environment& variables) {
    if (!variables.has("MASTER_ADDR")) return {};
    return {.label = "torch:" + variables.text("TORCHELASTIC_RUN_ID") + ':' + variables.text("WORLD_SIZE"),
            .host = variables.text("MASTER_ADDR"),
            .port = variables.text("MASTER_PORT"),
            .site = Identity::Site::first_rank};
}

Identity horovod_rendezvous(const Environment& variables) {
    return {.host = variables.text("HOROVOD_GLOO_RENDEZVOUS_ADDR"),
            .port = variables.text("HOROVOD_GLOO_RENDEZVOUS_PORT")};
}

Identity open_mpi(const Environment& variables) {
    // Version 4: "JOB.0;tcp://10.0.0.1,10.1.0.1:40123", and perhaps more transports after another semicolon.
    const auto uri = variables.get("OMPI_MCA_orte_hnp_uri").value_or("");
    if (const auto scheme = uri.find("://"); scheme != std::string_view::npos) {
        auto identity = endpoint_identity(split(uri.substr(scheme + 3), ';').front());
        identity.host = std::string(split(identity.host, ',').front());
        return identity;
    }
    // Version 5: "prterun-HOST-PID@1". Later jobs of one launcher have higher numbers.
    const auto name = variables.get("PMIX_NAMESPACE").value_or("");
    const auto first_dash = name.find('-');
    const auto last_dash = name.rfind('-');
    if (name.ends_with("@1") && first_dash < last_dash) {
        if (const auto pid = parse_number<int>(name.substr(last_dash + 1, name.size() - last_dash - 3))) {
            return prterun_identity(name.substr(first_dash + 1, last_dash - first_dash - 1), *pid);
        }
    }
    return labelled("pmix", std::string(name));
}

// MPICH's own Hydra sets no identity: that is among the arguments of its proxy.
Identity hydra(const Environment& variables) {
    return labelled("hydra", variables.text("I_MPI_HYDRA_UUID"));
}

Identity mvapich(const Environment& variables) {
    if (!variables.has("MPIRUN_ID")) return {};
    return {.label = "mvapich:" + variables.text("MPIRUN_ID"), .host = variables.text("MPIRUN_HOST")};
}

Identity jsrun(const Environment& variables) {
    return labelled("jsrun", variables.text("PMIX_NAMESPACE"));
}

Identity pals(const Environment& variables) {
    return labelled("pals", variables.text("PALS_APID"));
}

Identity flux(const Environment& variables) {
    return labelled("flux", variables.text("FLUX_JOB_ID"));
}

Identity slurm(const Environment& variables) {
    return labelled("slurm", slurm_job_of(variables));
}

Identity pmi(const Environment& variables) {
    return labelled("pmi", variables.text("PMI_JOBID"));
}

// clang-format off
constexpr std::array launchers{
    Launcher{"torchrun", "TORCHELASTIC_RUN_ID", {"RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE", torch_store,
             Starter::parent},
    Launcher{"deepspeed", "CROSS_RANK", {"RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_SIZE", torch_store,
             Starter::parent},
    Launcher{"horovod", "", {"HOROVOD_RANK"}, "HOROVOD_LOCAL_RANK", {"HOROVOD_SIZE"}, "HOROVOD_LOCAL_SIZE",
             horovod_rendezvous},
    Launcher{"env", "WORLD_SIZE", {"RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE", torch_store, Starter::script},
    // Lightning gives no RANK. The local rank stands in until the ranks per host have been counted.
    Launcher{"lightning", "WORLD_SIZE", {"LOCAL_RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE",
             torch_store, Starter::script},
    // These three set Open MPI's or PMI's variables as well as their own.
    Launcher{"jsrun", "", {"JSM_NAMESPACE_RANK"}, "JSM_NAMESPACE_LOCAL_RANK", {"JSM_NAMESPACE_SIZE"},
             "JSM_NAMESPACE_LOCAL_SIZE", jsrun},
    Launcher{"pals", "", {"PALS_RANKID"}, "PALS_LOCAL_RANKID", {"PMI_SIZE"}, "PALS_LOCAL_SIZE", pals},
    Launcher{"mvapich", "", {"MV2_COMM_WORLD_RANK"}, "MV2_COMM_WORLD_LOCAL_RANK", {"MV2_COMM_WORLD_SIZE"},
             "MV2_COMM_WORLD_LOCAL_SIZE", mvapich},
    Launcher{"openmpi", "", {"OMPI_COMM_WORLD_RANK"}, "OMPI_COMM_WORLD_LOCAL_RANK", {"OMPI_COMM_WORLD_SIZE"},
             "OMPI_COMM_WORLD_LOCAL_SIZE", open_mpi},
    Launcher{"hydra", "MPI_LOCALRANKID", {"PMI_RANK", "PMI_ID"}, "MPI_LOCALRANKID", {"PMI_SIZE"},
             "MPI_LOCALNRANKS", hydra},
    Launcher{"flux", "", {"FLUX_TASK_RANK"}, "FLUX_TASK_LOCAL_ID", {"FLUX_JOB_SIZE"}, "", flux},
    Launcher{"srun", "SLURM_STEP_ID", {"SLURM_PROCID"}, "SLURM_LOCALID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
             "", slurm},
    Launcher{"pmi", "", {"PMI_RANK"}, "PMI_LOCAL_RANK", {"PMI_SIZE"}, "PMI_LOCAL_SIZE", pmi},
    // A batch script has SLURM_PROCID=0 and no step. Its SLURM_NTASKS counts tasks that it may never start.
    Launcher{"sbatch", "SLURM_JOB_ID", {"SLURM_PROCID"}, "SLURM_LOCALID", {}, "", slurm},
};
// clang-format on

std::optional<int> read_count(const Environment& variables, std::string_view name,
                              std::string_view other = {}) {
    auto text = name.empty() ? std::nullopt : variables.get(name);
    if (!text && !other.empty()) text = variables.get(other);
    const auto number = parse_number<int>(trim(text.value_or("")));
    return number >= 0 && number <= max_job_size ? number : std::nullopt;
}

std::optional<Claim> read_claim(const Launcher& launcher, const Environment& variables) {
    const auto rank = read_count(variables, launcher.rank[0], launcher.rank[1]);
    if (!rank || (!launcher.marker.empty() && !variables.has(launcher.marker))) return std::nullopt;
    // A pod's RANK is the number of its node, and the ranks that start in it inherit that.
    const int least_rank =
        read_count(variables, "LOCAL_RANK").value_or(0) + read_count(variables, "NODE_RANK").value_or(0);
    if (launcher.name == "env" && *rank < least_rank && variables.has("LOCAL_RANK")) return std::nullopt;
    if (launcher.name == "srun" && !slurm_job_of(variables).contains('.')) return std::nullopt;
    const auto size =
        launcher.name == "sbatch" ? 1 : read_count(variables, launcher.size[0], launcher.size[1]);
    if (*rank >= size.value_or(max_job_size)) return std::nullopt;
    return Claim{.launcher = &launcher,
                 .rank = *rank,
                 .local_rank = read_count(variables, launcher.local_rank),
                 .size = size,
                 .local_size = read_count(variables, launcher.local_size),
                 .identity = launcher.identify(variables)};
}

/// Whether `earlier` has already accounted for the variable that gives `launcher`'s rank.
bool explains(const Claim& earlier, const Launcher& launcher) {
    return earlier.launcher->rank[0] == launcher.rank[0] || earlier.launcher->local_rank == launcher.rank[0];
}

}  // namespace

std::string Identity::key() const {
    return label + '@' + short_host_name(host) + ':' + port;
}

std::vector<Claim> read_claims(const Environment& environment) {
    std::vector<Claim> claims;
    for (const auto& launcher : launchers) {
        if (std::ranges::any_of(claims, [&](const Claim& claim) { return explains(claim, launcher); }))
            continue;
        if (auto claim = read_claim(launcher, environment)) claims.push_back(std::move(*claim));
    }
    return claims;
}

void drop_echoes(std::vector<Claim>& claims) {
    int launched = 0;
    for (const auto& claim : claims) {
        if (!claim.is_set_by_hand()) launched = std::max(launched, claim.size.value_or(0));
    }
    std::erase_if(claims, [&](const Claim& claim) {
        return claim.is_set_by_hand() && claim.size && *claim.size <= launched;
    });
}

Claim spawn_claim(int index, std::optional<int> count, std::string parent) {
    static constexpr Launcher spawn{.name = "spawn", .starter = Starter::parent};
    return {.launcher = &spawn,
            .rank = index,
            .size = count,
            .local_size = count,
            .identity = {.label = std::move(parent)}};
}

Identity prterun_identity(std::string_view host, int pid) {
    return {.label = "prterun",
            .host = std::string(host),
            .port = std::to_string(pid),
            .site = Identity::Site::launcher};
}

Identity endpoint_identity(std::string_view endpoint) {
    const auto colon = endpoint.rfind(':');
    if (colon == std::string_view::npos) return {.host = std::string(endpoint)};
    std::string host(endpoint.substr(0, colon));
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    return {.host = std::move(host),
            .port = std::string(endpoint.substr(colon + 1)),
            .site = Identity::Site::launcher};
}

}  // namespace ranktop::launch
