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

Identity pmix(const Environment& variables) {
    return labelled("pmix", variables.text("PMIX_NAMESPACE"));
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
    return pmix(variables);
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
constexpr std::array table{
    Launcher{"torchrun", "TORCHELASTIC_RUN_ID", {"RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE", torch_store,
             Starter::parent, Carries::no_mpi, {{"GROUP_RANK", "PET_NODE_RANK"}, {"GROUP_WORLD_SIZE"}}},
    Launcher{"deepspeed", "CROSS_RANK", {"RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_SIZE", torch_store,
             Starter::parent, Carries::no_mpi, {{"CROSS_RANK"}, {"CROSS_SIZE"}}},
    Launcher{"horovod", "", {"HOROVOD_RANK"}, "HOROVOD_LOCAL_RANK", {"HOROVOD_SIZE"}, "HOROVOD_LOCAL_SIZE",
             horovod_rendezvous, Starter::daemon, Carries::no_mpi, {{"HOROVOD_CROSS_RANK"}, {"HOROVOD_CROSS_SIZE"}}},
    Launcher{"env", "WORLD_SIZE", {"RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE", torch_store,
             Starter::script, Carries::no_mpi, {{"GROUP_RANK", "NODE_RANK"}, {"GROUP_WORLD_SIZE"}}},
    // Lightning gives no RANK. The local rank stands in until the ranks per host have been counted.
    Launcher{"lightning", "WORLD_SIZE", {"LOCAL_RANK"}, "LOCAL_RANK", {"WORLD_SIZE"}, "LOCAL_WORLD_SIZE", torch_store,
             Starter::script, Carries::no_mpi, {{"NODE_RANK", "GROUP_RANK"}}},
    // These three set Open MPI's or PMI's variables as well as their own.
    Launcher{"jsrun", "", {"JSM_NAMESPACE_RANK"}, "JSM_NAMESPACE_LOCAL_RANK", {"JSM_NAMESPACE_SIZE"},
             "JSM_NAMESPACE_LOCAL_SIZE", jsrun, Starter::daemon, Carries::open_mpi},
    Launcher{"pals", "", {"PALS_RANKID"}, "PALS_LOCAL_RANKID", {"PMI_SIZE"}, "PALS_LOCAL_SIZE", pals,
             Starter::daemon, Carries::any_mpi, {{"PALS_NODEID"}}},
    Launcher{"mvapich", "", {"MV2_COMM_WORLD_RANK"}, "MV2_COMM_WORLD_LOCAL_RANK", {"MV2_COMM_WORLD_SIZE"},
             "MV2_COMM_WORLD_LOCAL_SIZE", mvapich, Starter::daemon, Carries::mpich},
    Launcher{"openmpi", "", {"OMPI_COMM_WORLD_RANK"}, "OMPI_COMM_WORLD_LOCAL_RANK", {"OMPI_COMM_WORLD_SIZE"},
             "OMPI_COMM_WORLD_LOCAL_SIZE", open_mpi, Starter::daemon, Carries::open_mpi,
             {{}, {"OMPI_MCA_orte_num_nodes"}}},
    Launcher{"hydra", "MPI_LOCALRANKID", {"PMI_RANK", "PMI_ID"}, "MPI_LOCALRANKID", {"PMI_SIZE"},
             "MPI_LOCALNRANKS", hydra, Starter::daemon, Carries::mpich},
    Launcher{"flux", "", {"FLUX_TASK_RANK"}, "FLUX_TASK_LOCAL_ID", {"FLUX_JOB_SIZE"}, "", flux,
             Starter::daemon, Carries::any_mpi, {{}, {"FLUX_JOB_NNODES"}}},
    Launcher{"srun", "", {"SLURM_PROCID"}, "SLURM_LOCALID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, "", slurm,
             Starter::daemon, Carries::any_mpi, {{"SLURM_NODEID"}, {"SLURM_STEP_NUM_NODES"}, "SLURM_STEP_NODELIST"}},
    Launcher{"pmi", "", {"PMI_RANK"}, "PMI_LOCAL_RANK", {"PMI_SIZE"}, "PMI_LOCAL_SIZE", pmi, Starter::daemon, Carries::mpich},
    Launcher{"pmix", "", {"PMIX_RANK"}, "PMIX_LOCAL_RANK", {}, "", pmix, Starter::daemon, Carries::any_mpi},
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

bool is_in_slurm_step(const Environment& variables) {
    // The batch, extern and interactive steps have numbers just below 2^32, which an int does not hold.
    if (const auto step = variables.get("SLURM_STEP_ID")) return parse_number<int>(trim(*step)) >= 0;
    return variables.has("SLURM_STEP_NUM_TASKS");
}

/// A pod's RANK is the number of its node, and the ranks that start in it inherit that.
bool rank_is_a_pods(const Environment& variables) {
    const auto rank = read_count(variables, "RANK");
    const auto local_rank = read_count(variables, "LOCAL_RANK");
    return rank && local_rank && *rank < *local_rank + read_count(variables, "NODE_RANK").value_or(0);
}

std::optional<Claim> read_claim(const Launcher& launcher, const Environment& variables) {
    const auto rank = read_count(variables, launcher.rank[0], launcher.rank[1]);
    if (!rank || !is_present(launcher, variables)) return std::nullopt;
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

}  // namespace

std::span<const Launcher> launchers() {
    return table;
}

bool is_present(const Launcher& launcher, const Environment& environment) {
    const auto is_set = [&](std::string_view name) { return !name.empty() && environment.has(name); };
    if (std::ranges::none_of(launcher.rank, is_set)) return false;
    if (!launcher.marker.empty() && !is_set(launcher.marker)) return false;
    if (launcher.name == "env") return !rank_is_a_pods(environment);
    return launcher.name != "srun" || is_in_slurm_step(environment);
}

bool explains(const Launcher& inner, const Launcher& outer) {
    // Most launchers of MPI set PMIX_RANK beside their own, so it counts only where nothing else does.
    if (outer.name == "pmix") return inner.carries != Carries::no_mpi;
    return inner.rank[0] == outer.rank[0] || inner.local_rank == outer.rank[0];
}

std::string Identity::key() const {
    return label + '@' + short_host_name(host) + ':' + port;
}

std::vector<Claim> read_claims(const Environment& environment) {
    std::vector<Claim> claims;
    for (const auto& launcher : table) {
        if (std::ranges::any_of(claims,
                                [&](const Claim& claim) { return explains(*claim.launcher, launcher); }))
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
