#include "analysis/companions.hpp"

#include <algorithm>
#include <string>
#include <tuple>
#include <unordered_map>

#include "analysis/steady_stacks.hpp"
#include "base/breath.hpp"
#include "model/prefetch.hpp"

namespace ranktop {
namespace {

/// Collects things by steady stack, and those that have none by a text.
template <typename Collection>
class Collector {
public:
    Collection& find_or_add(const Stack& whole, const std::string& otherwise) {
        const auto stack = steady_.of(whole);
        const auto index = stack.empty() ? by_text_.try_emplace(otherwise, found_.size()).first->second
                                         : by_stack_.try_emplace(stack, found_.size()).first->second;
        if (index == found_.size()) found_.push_back({.stack = stack});
        return found_[index];
    }

    std::vector<Collection> take() && { return std::move(found_); }

private:
    SteadyStacks steady_;
    std::vector<Collection> found_;
    std::unordered_map<Stack, std::size_t> by_stack_;
    std::unordered_map<std::string, std::size_t> by_text_;
};

const Thread* foremost_thread(const Process& process) {
    const auto* leading = process.leading_thread();
    return leading != nullptr || process.threads.empty() ? leading : &process.threads.front();
}

void add_thread(ThreadGroup& group, const Thread& thread, int rank) {
    breathe();
    group.threads.push_back({rank, &thread});
    group.ranks.insert(rank);
    if (thread.gil.value_or(false)) group.ranks_with_gil.insert(rank);
}

}  // namespace

const Stack& ThreadGroup::shown_stack() const {
    return threads.size() == 1 ? threads.front().thread->stack : stack;
}

std::vector<RankProcess> processes_of(const Group& group) {
    std::vector<RankProcess> processes;
    processes.reserve(group.members.size());
    for (const auto* rank : group.members) processes.push_back({rank->number, rank->process.get()});
    return processes;
}

ThreadGroup leading_threads(std::span<const RankProcess> processes, const Stack& stack) {
    ThreadGroup leading{.stack = stack};
    leading.threads.reserve(processes.size());
    for (std::size_t index = 0; const auto& [rank, process] : processes) {
        prefetch_processes(index++, processes.size(), [&](std::size_t at) { return processes[at].process; });
        if (const auto* thread = foremost_thread(*process)) add_thread(leading, *thread, rank);
    }
    return leading;
}

const ThreadGroup& leading_threads(const Group& group) {
    return group.memo.of([&] { return leading_threads(processes_of(group), group.stack); });
}

std::vector<ThreadGroup> other_threads(std::span<const RankProcess> processes) {
    Collector<ThreadGroup> collector;
    for (std::size_t index = 0; const auto& [rank, process] : processes) {
        prefetch_processes(index++, processes.size(), [&](std::size_t at) { return processes[at].process; });
        const auto* leading = foremost_thread(*process);
        for (const auto& thread : process->threads) {
            if (&thread != leading) add_thread(collector.find_or_add(thread.stack, thread.gap), thread, rank);
        }
    }
    return std::move(collector).take();
}

std::vector<ChildGroup> child_groups(const Group& group) {
    if (!group.has_children) return {};
    Collector<ChildGroup> collector;
    for (const auto* rank : group.members) {
        breathe();
        for (const auto& child : rank->process->children) {
            auto hole = hole_of(child);
            auto& alike = hole ? collector.find_or_add({}, hole->reason.text() + '\0' + child.command)
                               : collector.find_or_add(child.leading_thread()->stack, {});
            alike.hole = std::move(hole);
            alike.processes.push_back({rank->number, &child});
            alike.ranks.insert(rank->number);
        }
    }
    return std::move(collector).take();
}

std::vector<TaskGroup> task_groups(std::span<const RankProcess> processes) {
    Collector<TaskGroup> collector;
    for (const auto& [rank, process] : processes) {
        for (const auto& task : process->tasks) {
            auto& alike = collector.find_or_add(task.stack, task.gap);
            alike.tasks.push_back(&task);
            alike.ranks.insert(rank);
        }
    }
    auto groups = std::move(collector).take();
    std::ranges::sort(groups, {}, [](const TaskGroup& alike) {
        return std::tuple(-std::ssize(alike.tasks), alike.ranks.first(), alike.tasks.front());
    });
    return groups;
}

}  // namespace ranktop
