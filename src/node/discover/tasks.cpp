#include "node/discover/tasks.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace ranktop::discover {
namespace {

using launch::Role;

bool same_job(const launch::Claim& a, const launch::Claim& b) {
    return a.launcher == b.launcher && a.identity == b.identity && a.size == b.size;
}

bool same_task(const HostProcess& a, const HostProcess& b) {
    return a.claim() != nullptr && b.claim() != nullptr && same_job(*a.claim(), *b.claim()) &&
           a.claim()->rank == b.claim()->rank;
}

bool begins_another_job(const HostProcess& process, const HostProcess& root) {
    return process.is(Role::launcher) ||
           (process.claim() != nullptr && !same_job(*process.claim(), *root.claim()));
}

bool could_be_rank(const HostProcess& process) {
    return process.late_rank || (process.is(Role::program) && !process.stat.forked_without_exec());
}

/// Whether a program that we do not know as a wrapper is one all the same, for `inner` below it.
bool wraps(const HostProcess& outer, const HostProcess& inner) {
    if (outer.communicates()) return false;
    if (inner.communicates() || (inner.program.python && !outer.program.python)) return true;
    // As in `python profile.py train.py`, but not `python train.py --then eval.py`.
    const auto& words = outer.arguments;
    const auto named =
        std::ranges::find(words, inner.program.name, [](const std::string& word) { return base_name(word); });
    if (inner.program.name.empty() || inner.program.name == outer.program.name || named == words.end() ||
        named == words.begin())
        return false;
    const auto& before = *std::prev(named);
    return !before.starts_with('-') || before == "--" || before == "-u" || before == "-m";
}

const HostProcess* unwrap(const HostProcess& outer) {
    const auto of_other_task = [&](const HostProcess& process) { return !same_task(process, outer); };
    for (const auto* inner : outer.descendants(of_other_task)) {
        if (could_be_rank(*inner) && wraps(outer, *inner)) return unwrap(*inner);
    }
    return &outer;
}

bool reads_our_output(const HostProcess& process) {
    const auto is_viewer = [](const HostProcess* sibling) { return sibling->program.name == "ranktop"; };
    return std::ranges::any_of(process.parent->children, is_viewer) && process.reads_a_pipeline();
}

/// Looks below the known wrappers for the rank. False if they lead to an inner launcher instead.
bool find_worker(const HostProcess& process, Task& task) {
    if (process.starts_ranks() || begins_another_job(process, *task.root)) return false;
    if (process.is(Role::wrapper)) {
        return std::ranges::all_of(process.children, [&](const HostProcess* child) {
            const bool sibling_rank = child->claim() != nullptr && same_job(*child->claim(), task.claim()) &&
                                      !same_task(*child, process);
            return child->ours || reads_our_output(*child) || child->claim() == nullptr || sibling_rank ||
                   find_worker(*child, task);
        });
    }
    // `mpirun sleep 100` has ranks; a wrapper's `sleep` or `tee` is none.
    if (could_be_rank(process) || (&process == task.root && process.is(Role::utility))) {
        const auto* worker = unwrap(process);
        if (task.worker == nullptr || is_likelier_rank(*worker, *task.worker)) std::swap(task.worker, worker);
        if (worker != nullptr) task.bystanders.push_back(worker);
    }
    return true;
}

}  // namespace

std::vector<Task> find_tasks(const ProcessTable& table) {
    std::vector<Task> tasks;
    for (const auto& [pid, process] : table.processes()) {
        if (process.ours || process.claim() == nullptr) continue;
        if (process.parent != nullptr && same_task(process, *process.parent)) continue;
        Task task{.root = &process, .rank = process.claim()->rank};
        if (!find_worker(process, task)) continue;
        // What is left is a worker or a helper that has outlived its rank.
        if (task.worker == nullptr && !process.is(Role::wrapper)) continue;
        if (task.worker != nullptr) {
            task.runs_another_job = std::ranges::any_of(
                task.worker->descendants(),
                [&](const HostProcess* below) { return begins_another_job(*below, process); });
        }
        tasks.push_back(task);
    }
    return tasks;
}

bool is_likelier_rank(const HostProcess& first, const HostProcess& second) {
    // A script starts its background helpers first and the program last.
    const auto likelihood = [](const HostProcess& process) {
        return std::tuple(process.communicates(), process.program.python, process.is(Role::program),
                          !process.reads_a_pipeline(), process.stat.start_time, process.pid());
    };
    return likelihood(first) > likelihood(second);
}

}  // namespace ranktop::discover
