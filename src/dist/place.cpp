#include "dist/place.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.hpp"
#include "launch/allocation.hpp"
#include "model/host_list.hpp"

namespace ranktop::dist {
namespace {

/// Beyond this, a file per rank would burden the file system that the meeting uses.
constexpr int max_ranks_that_meet_needlessly = 4096;

Result<Sourced<Hosts>> read_host_list(const Environment& variables, std::string_view name) {
    const auto list = name.empty() ? std::nullopt : variables.get(name);
    if (!list) return Sourced<Hosts>{};
    const auto hosts = expand_hosts(*list);
    if (!hosts) return fail(std::string(name) + ": " + hosts.error().cause, hosts.error().remedy);
    if (hosts->empty())
        return fail(std::string(name) + " names no host", "write hosts like a,b or node[01-04]");
    return Sourced<Hosts>{each_once(*hosts), std::string(name)};
}

/// Schedulers often leave their file on the first host only.
Result<Sourced<Hosts>> unless_absent(Result<Hosts> hosts, std::string_view name) {
    if (hosts) return Sourced<Hosts>{each_once(*hosts), std::string(name)};
    if (hosts.error().code == ENOENT) return Sourced<Hosts>{};
    return std::unexpected(hosts.error());
}

Result<Sourced<Hosts>> read_allocation(const Environment& variables) {
    for (const auto* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST", "SLURM_STEP_NODELIST"}) {
        if (variables.has(name)) return read_host_list(variables, name);
    }
    if (const auto name = launch::allocation_variable(variables); !name.empty())
        return unless_absent(launch::allocated_hosts(variables), name);
    for (const auto* name : {"COBALT_NODEFILE", "PE_HOSTFILE", "HOSTFILE"}) {
        if (variables.has(name))
            return unless_absent(launch::read_hostfile_of(name, variables.text(name)), name);
    }
    return Sourced<Hosts>{};
}

/// Slurm sorts its list, and in these steps rank 0 need not be on the first host.
bool is_irregular_step(const Environment& variables) {
    return variables.has("SLURM_HET_SIZE") || variables.text("SLURM_DISTRIBUTION").starts_with("arbitrary");
}

Result<Sourced<Hosts>> read_job_hosts(const Environment& variables, const Place& place) {
    if (!place.job.empty() && variables.get(hosts_job_variable) == place.job)
        return read_host_list(variables, hosts_variable);
    RANKTOP_LET(hosts,
                read_host_list(variables, place.launcher == nullptr ? "" : place.launcher->nodes.names));
    if (hosts) {
        hosts.assumed = hosts->size() > 1 && is_irregular_step(variables);
        return hosts;
    }
    // A batch script stands for its whole allocation.
    const bool is_script = place.launcher == nullptr || place.launcher->name == "sbatch";
    if (is_script && place.allocation) return place.allocation;
    if (place.is_on_one_host()) return Sourced<Hosts>{Hosts{place.host}, "this host"};

    // A launcher inside a step, such as one torchrun on each of its nodes.
    RANKTOP_LET(step, read_host_list(variables, "SLURM_STEP_NODELIST"));
    const bool fits_step = step && place.node_count.value == std::ssize(*step);
    hosts = fits_step && place.launcher->carries == launch::Carries::no_mpi ? step : place.allocation;
    if (!hosts) return hosts;
    // LSF lists the node on which the script runs first, and jsrun puts no rank there.
    if (place.launcher->name == "jsrun" && hosts->size() > 1) hosts.value->erase(hosts.value->begin());
    hosts.assumed = true;
    const bool fits = place.node_count ? *place.node_count == std::ssize(*hosts)
                                       : !place.size || *place.size >= std::ssize(*hosts);
    return fits ? hosts : Sourced<Hosts>{};
}

void count_from_hosts(Place& place) {
    const auto& hosts = *place.hosts;
    if (!place.node_count.is_certain())
        place.node_count = {static_cast<int>(hosts.size()), place.hosts.source, place.hosts.assumed};
    const auto own = short_host_name(place.host);
    auto found = std::ranges::find(hosts, place.host);
    if (found == hosts.end()) found = std::ranges::find(hosts, own, short_host_name);
    if (!place.node_index.is_certain() && found != hosts.end())
        place.node_index = {static_cast<int>(found - hosts.begin()), place.hosts.source, place.hosts.assumed};
}

/// What follows if every host has the same number of ranks, numbered host after host.
void assume_blocks(Place& place) {
    const auto quotient = [&](const Count& divisor) {
        if (!place.size || !divisor || *divisor == 0 || *place.size % *divisor != 0) return Count{};
        return Count{*place.size / *divisor, place.size.source + " / " + divisor.source, true};
    };
    if (!place.local_size) place.local_size = quotient(place.node_count);
    if (!place.node_count) place.node_count = quotient(place.local_size);
    if (place.local_size.value.value_or(0) == 0) return;
    const int local_rank = *place.rank % *place.local_size;
    if (!place.local_rank) place.local_rank = {local_rank, place.rank.source + " mod ranks per host", true};
    const int index = *place.rank / *place.local_size;
    if (!place.node_index && *place.local_rank == local_rank &&
        index < place.node_count.value.value_or(index + 1))
        place.node_index = {index, place.rank.source + " / ranks per host", true};
}

}  // namespace

Hosts each_once(std::span<const std::string> names) {
    Hosts hosts;
    std::unordered_set<std::string_view> seen;
    for (const std::string_view name : names) {
        const auto host = name.substr(name.find('@') + 1);
        if (seen.insert(host).second) hosts.emplace_back(host);
    }
    return hosts;
}

bool Place::needs_meeting() const {
    if (hosts.is_certain() || job.empty() || !size || launcher->starter == launch::Starter::script)
        return false;
    return !hosts || (launcher_in_sight && *size <= max_ranks_that_meet_needlessly);
}

bool Place::fills_its_hosts() const {
    return hosts && size && local_size && std::ssize(*hosts) * *local_size == *size;
}

void Place::learn(std::span<const std::string> host_of_rank, const std::string& source) {
    const auto learn_count = [&](Count& count, long value) {
        if (!count.is_certain()) count = {static_cast<int>(value), source};
    };
    const auto& own = host_of_rank[*rank];
    learn_count(size, std::ssize(host_of_rank));
    learn_count(local_rank, std::ranges::count(host_of_rank.first(*rank), own));
    learn_count(local_size, std::ranges::count(host_of_rank, own));
    if (!hosts.is_certain()) hosts = {each_once(host_of_rank), source};
    count_from_hosts(*this);
}

Result<Place> read_place(const Environment& environment, Position position, std::string host,
                         Sourced<Hosts> listed) {
    Place place{std::move(position), std::move(host)};
    RANKTOP_LET(allocation, listed ? std::move(listed) : read_allocation(environment));
    place.allocation = std::move(allocation);
    RANKTOP_LET(hosts, read_job_hosts(environment, place));
    place.hosts = std::move(hosts);
    if (place.hosts) count_from_hosts(place);
    if (!place.node_index && place.is_alone()) place.node_index = {0, place.size.source};
    assume_blocks(place);
    return place;
}

Result<Place> read_own_place(const Environment& environment, Sourced<Hosts> listed) {
    RANKTOP_LET(position, read_position(environment, read_ancestry()));
    return read_place(environment, std::move(position), own_host_name(), std::move(listed));
}

std::string own_host_name() {
    utsname system{};
    ::uname(&system);
    return is_host_name(system.nodename) ? lower_case(system.nodename) : "localhost";
}

}  // namespace ranktop::dist
