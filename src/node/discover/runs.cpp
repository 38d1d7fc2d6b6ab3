#include "node/discover/runs.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/pairing.hpp"

namespace ranktop::discover {
namespace {

bool is_likelier_task(const Task& first, const Task& second) {
    if (first.worker == nullptr || second.worker == nullptr) return first.worker != nullptr;
    if (first.has_launcher() != second.has_launcher()) return first.has_launcher();
    return is_likelier_rank(*first.worker, *second.worker);
}

void add_task(Run& run, const Task& task) {
    const auto [entry, added] = run.emplace(task.rank, task);
    if (!added && is_likelier_task(task, entry->second)) entry->second = task;
}

bool runs_a_program(const Task& task) {
    return task.worker != nullptr && !task.worker->is(launch::Role::utility);
}

/// How unlike two tasks of one run they are.
std::tuple<bool, bool, std::int64_t> distance(const Task& a, const Task& b) {
    const auto start = [](const Task& task) { return static_cast<std::int64_t>(task.root->stat.start_time); };
    return {a.starter() != b.starter(), a.worker->arguments != b.worker->arguments,
            std::abs(start(a) - start(b))};
}

}  // namespace

void drop_leftovers(std::vector<Task>& tasks) {
    std::set<std::string_view> launched;
    for (const auto& task : tasks) {
        if (task.has_launcher() && task.worker != nullptr) launched.insert(task.worker->program.name);
    }
    if (launched.empty()) return;
    std::erase_if(tasks, [&](const Task& task) {
        return !task.has_launcher() &&
               (task.worker == nullptr || !launched.contains(task.worker->program.name));
    });
}

void demote_bystanders(std::vector<Task>& tasks, std::set<ProcessId>& bystanders) {
    std::set<std::string_view> names;
    for (const auto& task : tasks) {
        for (const auto* bystander : task.bystanders) {
            bystanders.insert(bystander->stat.id());
            if (bystander->program.name != task.worker->program.name) names.insert(bystander->program.name);
        }
    }
    for (auto& task : tasks) {
        // A batch script's or a shell's programs take turns at being its main one.
        if (task.worker == nullptr || task.worker == task.root || !task.bystanders.empty() ||
            task.claim().size == 1)
            continue;
        const bool stood_by =
            bystanders.contains(task.worker->stat.id()) || names.contains(task.worker->program.name);
        if (stood_by && !task.worker->communicates()) task.worker = nullptr;
    }
}

std::vector<Run> split_into_runs(const std::vector<Task>& tasks) {
    std::map<int, std::vector<const Task*>> rivals;
    const auto& identity = tasks.front().claim().identity;
    if (identity.empty() || identity.site == launch::Identity::Site::first_rank) {
        for (const auto& task : tasks) {
            if (runs_a_program(task)) rivals[task.rank].push_back(&task);
        }
    }
    const auto most =
        std::ranges::max_element(rivals, {}, [](const auto& entry) { return entry.second.size(); });
    if (most == rivals.end() || most->second.size() == 1) {
        Run run;
        for (const auto& task : tasks) add_task(run, task);
        return {run};
    }

    const auto& seeds = most->second;
    std::vector<Run> runs(seeds.size());
    for (const auto& entry : rivals) {
        const auto& candidates = entry.second;
        const auto partners = pair_cheapest(candidates.size(), [&](std::size_t candidate) {
            std::vector<std::pair<std::tuple<bool, bool, std::int64_t>, std::size_t>> offers;
            offers.reserve(seeds.size());
            for (std::size_t run = 0; run < seeds.size(); ++run)
                offers.emplace_back(distance(*candidates[candidate], *seeds[run]), run);
            return offers;
        });
        for (std::size_t i = 0; i < candidates.size(); ++i) add_task(runs[*partners[i]], *candidates[i]);
    }
    return runs;
}

}  // namespace ranktop::discover
