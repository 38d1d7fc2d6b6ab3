#include "node/discover/late_ranks.hpp"

#include <algorithm>
#include <array>

#include "model/rank_set.hpp"
#include "node/discover/this_host.hpp"
#include "node/sample/sampler.hpp"
#include "node/target/present_environment.hpp"

namespace ranktop::discover {
namespace {

using namespace std::chrono_literals;
using launch::Claim;

/// An argument of a function of torch's spawn.py on a process's stack.
std::optional<int> spawn_argument(const Process& process, std::string_view function, std::string_view name) {
    const auto* thread = process.leading_thread();
    if (thread == nullptr) return std::nullopt;
    const auto frames = thread->stack.frames();
    for (const auto& variable : thread->variables) {
        if (variable.name != name || !variable.number || variable.frame >= std::ssize(frames)) continue;
        const auto& frame = *frames[variable.frame];
        const bool in_range = *variable.number >= 0 && *variable.number < max_job_size;
        if (in_range && frame.function == function &&
            frame.file.ends_with("torch/multiprocessing/spawn.py")) {
            return static_cast<int>(*variable.number);
        }
    }
    return std::nullopt;
}

/// A forkserver stands between the program and its children.
const HostProcess& spawner_of(const HostProcess& process) {
    const auto& parent = *process.parent;
    return parent.is(launch::Role::helper) && parent.program.name.contains("forkserver") &&
                   parent.parent != nullptr
               ? *parent.parent
               : parent;
}

std::optional<Claim> spawn_claim(const HostProcess& process, const HostProcess& spawner) {
    if (process.guard.is_stuck() || spawner.guard.is_stuck() || !spawner.communicates()) return std::nullopt;
    // One for all, as what it learns of an interpreter serves its other processes.
    static Sampler sampler;
    const std::array targets{process.stat.id(), spawner.stat.id()};
    const auto sample = [&](std::size_t count, const Extras& extras) {
        return sampler.sample(std::span(targets).first(count), {.may_stop = false, .extras = extras},
                              Clock::now() + 200ms);
    };
    const auto glance = sample(1, {});
    const auto* thread = glance.front().leading_thread();
    if (thread == nullptr || std::ranges::none_of(thread->stack.frames(), [](const FrameRef& frame) {
            return frame->function == "_wrap";
        }))
        return std::nullopt;
    const auto read = sample(2, {.locals = true});
    const auto index = spawn_argument(read[0], "_wrap", "i");
    if (!index) return std::nullopt;
    const auto count = spawn_argument(read[1], "start_processes", "nprocs");
    return launch::spawn_claim(*index, count > index ? count : std::nullopt,
                               process_key(spawner.stat.id(), identify_this_host()));
}

}  // namespace

std::optional<Claim> late_claim(const HostProcess& process) {
    const auto& spawner = spawner_of(process);
    auto own = present_claim(process);
    if (own && (!own->is_set_by_hand() || own == present_claim(spawner))) own.reset();
    // Ranks of one spawn stay one job though only some have set their variables, unless those show more
    // hosts.
    auto spawned = spawn_claim(process, spawner);
    if (!spawned || (own && own->size != spawned->size)) return own;
    if (own) spawned->rank = own->rank;
    return spawned;
}

std::optional<Claim> present_claim(const HostProcess& process) {
    const auto variables = GuardedReads::one(
        process.guard, [id = process.stat.id()] { return target::present_environment(id); });
    auto claims = launch::read_claims(variables.value_or(Environment()));
    if (claims.empty()) return std::nullopt;
    return std::move(claims.front());
}

bool may_be_late_rank(const HostProcess& process) {
    if (process.parent == nullptr || !process.program.python || !process.parent->program.python) return false;
    const bool spawned = process.is(launch::Role::helper) && process.program.name.contains("spawn_main");
    if ((!spawned && !process.stat.forked_without_exec()) || process.stat.name == "pt_data_worker")
        return false;
    // Where a launcher has put several ranks on the host, their children are workers.
    const auto* claim = process.parent->claim();
    return claim == nullptr || claim->is_set_by_hand() ||
           (claim->local_size.value_or(1) == 1 && claim->local_rank.value_or(0) == 0);
}

}  // namespace ranktop::discover
