#include "dist/position.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "launch/arguments.hpp"
#include "model/rank_set.hpp"

namespace ranktop::dist {
namespace {

using launch::Launcher;
using Launchers = std::vector<const Launcher*>;

constexpr const char* check_the_script = "check what the job script exports";

const Launcher* launcher_named(std::string_view name) {
    return &*std::ranges::find(launch::launchers(), name, &Launcher::name);
}

Result<> check_below(const Count& index, const Count& count) {
    if (!index || !count || *index < *count) return {};
    return fail(fmt::format("{} is {}, which is beyond {}={}", index.source, *index, count.source, *count),
                std::string("ranks count from 0; ") + check_the_script);
}

/// Slurm lists the tasks on this node, and the counts of all nodes as `2(x3),1`.
Result<Count> slurm_local_size(const Environment& variables, const Count& node) {
    if (const auto tasks = variables.get("SLURM_GTIDS"))
        return Count{static_cast<int>(split(*tasks, ',').size()), "SLURM_GTIDS"};
    constexpr const char* name = "SLURM_STEP_TASKS_PER_NODE";
    const auto counts = variables.get(name);
    if (!counts) return Count{};
    const auto runs = split(trim(*counts), ',');
    Count found;
    long nodes_before = 0;
    for (const auto run : runs) {
        const auto open = run.find("(x");
        const bool repeats = open != std::string_view::npos && run.ends_with(')');
        const auto tasks = parse_number<int>(repeats ? run.substr(0, open) : run);
        const auto nodes = repeats ? parse_number<int>(run.substr(open + 2, run.size() - open - 3)) : 1;
        if (tasks < 0 || nodes < 1)
            return fail(fmt::format("{} is '{}', not a list like 2(x3),1", name, counts->substr(0, 80)),
                        check_the_script);
        if (runs.size() == 1 || node.value >= nodes_before) found = {tasks, name};
        nodes_before += *nodes;
    }
    return found;
}

/// Lightning numbers its processes on each host, and gives all hosts the same number of them.
Result<> number_lightning_rank(const Environment& variables, Position& position) {
    if (position.node_index.value.value_or(0) == 0) return {};
    RANKTOP_LET(nodes, read_count(variables, {"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}, 1));
    if (!position.local_size && nodes && *position.size % *nodes == 0)
        position.local_size = {*position.size / *nodes, "WORLD_SIZE / " + nodes.source};
    if (!position.local_size)
        return fail(
            position.node_index.source + " and LOCAL_RANK do not give a rank without the ranks per host",
            "set LOCAL_WORLD_SIZE, or RANK");
    const long rank = long{*position.node_index} * *position.local_size + *position.local_rank;
    position.rank = {static_cast<int>(std::min<long>(rank, max_job_size)),
                     position.node_index.source + " and LOCAL_RANK"};
    return {};
}

Position alone(const Launcher* launcher, const char* reason) {
    return {.launcher = launcher,
            .rank = {0, reason},
            .local_rank = {0, reason},
            .size = {1, reason},
            .local_size = {1, reason}};
}

Result<Position> read_row(const Launcher& launcher, const Environment& variables) {
    RANKTOP_LET(rank, read_count(variables, launcher.rank));
    if (launcher.name == "sbatch") {
        if (rank.value == 0) return alone(&launcher, "no step");
        // Only a step has other tasks than 0, even if a container has dropped the step's own variables.
        return read_row(*launcher_named("srun"), variables);
    }
    // PALS speaks PMI on some systems, but gives the local values only under its own names.
    const bool is_pmi = launcher.name == "pmi";
    RANKTOP_LET(local_rank, read_count(variables, {launcher.local_rank, is_pmi ? "PALS_LOCAL_RANKID" : ""}));
    RANKTOP_LET(size, read_count(variables, launcher.size, 1));
    RANKTOP_LET(local_size, read_count(variables, {launcher.local_size, is_pmi ? "PALS_LOCAL_SIZE" : ""}, 1));
    RANKTOP_LET(node_index, read_count(variables, launcher.nodes.index));
    RANKTOP_LET(node_count, read_count(variables, launcher.nodes.count, 1));
    Position position{&launcher, rank, local_rank, size, local_size, node_index, node_count};
    if (launcher.name == "srun") {
        RANKTOP_LET(tasks, slurm_local_size(variables, node_index));
        position.local_size = tasks;
    }
    if (launcher.name == "lightning") RANKTOP_TRY(number_lightning_rank(variables, position));
    return position;
}

Result<> check(const Position& position) {
    RANKTOP_TRY(check_below(position.rank, position.size));
    RANKTOP_TRY(check_below(position.local_rank, position.local_size));
    return check_below(position.node_index, position.node_count);
}

bool is_inherited(const Launcher& launcher, const Environment& ours, const Environment& theirs) {
    const auto same = [&](std::string_view name) {
        return name.empty() || ours.get(name) == theirs.get(name);
    };
    return launch::is_present(launcher, theirs) && std::ranges::all_of(launcher.rank, same) &&
           std::ranges::all_of(launcher.size, same);
}

/// The launchers whose variables are set, the innermost first.
Launchers present_launchers(const Environment& variables, const Ancestry& ancestry) {
    Launchers present;
    for (const auto& launcher : launch::launchers()) {
        const auto explained = [&](const Launcher* inner) { return launch::explains(*inner, launcher); };
        if (launch::is_present(launcher, variables) && std::ranges::none_of(present, explained))
            present.push_back(&launcher);
    }
    // On Cray systems these two set some of PALS's variables beside their own.
    for (const auto* own : {launcher_named("srun"), launcher_named("flux")}) {
        if (std::ranges::count(present, own) > 0 &&
            variables.get("PALS_RANKID") == variables.get(own->rank[0]))
            std::erase(present, launcher_named("pals"));
    }
    // Outside a pod, a RANK below LOCAL_RANK is somebody's way to choose a device.
    if (variables.has("RANK") && !variables.has("NODE_RANK"))
        std::ranges::replace(present, launcher_named("lightning"), launcher_named("env"));
    if (present.empty() && variables.has("RANK")) present.push_back(launcher_named("env"));
    // What the launcher was itself started with says where it is, not where we are.
    std::stable_partition(present.begin(), present.end(), [&](const Launcher* launcher) {
        return !is_inherited(*launcher, variables, ancestry.environment);
    });
    return present;
}

/// After `export RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS` it is still the launcher that knows, and knows
/// better if that line stood in the batch script.
bool echoes(const Position& by_hand, const Position& launched) {
    if (by_hand.launcher->starter != launch::Starter::script || launched.launcher->name == "sbatch")
        return false;
    return by_hand.size && launched.size ? *by_hand.size == *launched.size : *by_hand.rank == *launched.rank;
}

/// Takes what a launcher leaves unsaid from variables that give the same rank, or notes that they differ.
void compare(Position& chosen, const Position& other) {
    const bool agrees =
        *chosen.rank == *other.rank && (!chosen.size || !other.size || *chosen.size == *other.size);
    if (other.launcher->name == "sbatch") return;
    if (!agrees) {
        auto text = fmt::format("{}: {}={}", other.launcher->name, other.rank.source, *other.rank);
        if (other.size) text += fmt::format(", {}={}", other.size.source, *other.size);
        chosen.disagreements.push_back(std::move(text));
        return;
    }
    if (other.launcher->starter != launch::Starter::script) return;
    for (const auto member : {&Position::local_rank, &Position::size, &Position::local_size}) {
        if (!(chosen.*member)) chosen.*member = other.*member;
    }
}

std::string job_of(const Position& position, const Environment& variables, const Ancestry& ancestry) {
    auto identity = position.launcher->identify(variables);
    if (identity.empty() && position.launcher->name == "hydra") {
        if (const auto endpoint = launch::option_value(ancestry.arguments, {"control-port"}))
            identity = launch::endpoint_identity(*endpoint);
    }
    return identity.empty() ? "" : identity.key();
}

Result<Position> without_launcher(const Environment& variables) {
    // They count for nothing without a rank, but whoever set them meant something.
    for (const auto* name : {"WORLD_SIZE", "LOCAL_RANK"}) RANKTOP_TRY(read_count(variables, {name}));
    return alone(nullptr, "no launcher");
}

}  // namespace

Result<Count> read_count(const Environment& environment, std::array<std::string_view, 2> names, int least) {
    for (const auto name : names) {
        const auto text = trim(name.empty() ? "" : environment.get(name).value_or(""));
        if (text.empty()) continue;
        const auto number = parse_number<int>(text);
        if (number >= least && number <= max_job_size) return Count{number, std::string(name)};
        return fail(fmt::format("{} is '{}', not a whole number from {} to {}", name, text.substr(0, 80),
                                least, max_job_size),
                    check_the_script);
    }
    return Count{};
}

Result<Position> read_position(const Environment& environment, const Ancestry& ancestry) {
    std::vector<Position> readings;
    for (const auto* launcher : present_launchers(environment, ancestry)) {
        auto reading = read_row(*launcher, environment);
        if (!reading && readings.empty()) return reading;
        if (reading && reading->rank) readings.push_back(std::move(*reading));
    }
    if (readings.empty()) return without_launcher(environment);
    if (readings.size() > 1 && echoes(readings[0], readings[1])) std::swap(readings[0], readings[1]);

    auto position = std::move(readings.front());
    // Under `srun --pty bash` the step is only the room in which the user types.
    if (position.launcher->name == "srun" && ancestry.through_a_prompt && environment.has("SLURM_PTY_PORT"))
        return alone(launcher_named("sbatch"), "typed into a shell");
    for (const auto& other : std::span(readings).subspan(1)) compare(position, other);
    if (!position.size) {
        RANKTOP_LET(size, read_count(environment, {"WORLD_SIZE"}, 1));
        position.size = size;
    }
    RANKTOP_TRY(check(position));
    if (position.is_on_one_host()) {
        if (!position.local_rank) position.local_rank = position.rank;
        if (!position.local_size) position.local_size = position.size;
    }
    position.job = job_of(position, environment, ancestry);
    position.launcher_in_sight = ancestry.found();
    return position;
}

}  // namespace ranktop::dist
