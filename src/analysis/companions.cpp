#include "analysis/companions.hpp"

#include <string>
#include <unordered_map>

namespace ranktop {
namespace {

/// Collects things by stack, and those that have none by a text.
template <typename Collection>
class Collector {
public:
    Collection& find_or_add(const Stack& stack, const std::string& otherwise) {
        const auto index = stack.empty() ? by_text_.try_emplace(otherwise, found_.size()).first->second
                                         : by_stack_.try_emplace(stack, found_.size()).first->second;
        if (index == found_.size()) found_.push_back({.stack = stack});
        return found_[index];
    }

    std::vector<Collection> take() && { return std::move(found_); }

private:
    std::vector<Collection> found_;
    std::unordered_map<Stack, std::size_t> by_stack_;
    std::unordered_map<std::string, std::size_t> by_text_;
};

void add_thread(ThreadGroup& group, const Thread& thread, int rank) {
    group.threads.push_back(&thread);
    group.ranks.insert(rank);
    if (thread.gil.value_or(false)) group.ranks_with_gil.insert(rank);
}

}  // namespace

ThreadGroup leading_threads(const Group& group) {
    ThreadGroup leading{.stack = group.stack};
    for (const auto* rank : group.members) {
        if (const auto* thread = rank->process->leading_thread()) add_thread(leading, *thread, rank->number);
    }
    return leading;
}

std::vector<ThreadGroup> other_threads(const Group& group) {
    Collector<ThreadGroup> collector;
    for (const auto* rank : group.members) {
        const auto* leading = rank->process->leading_thread();
        for (const auto& thread : rank->process->threads) {
            if (&thread == leading) continue;
            add_thread(collector.find_or_add(thread.stack, thread.gap), thread, rank->number);
        }
    }
    return std::move(collector).take();
}

std::vector<ChildGroup> child_groups(const Group& group) {
    Collector<ChildGroup> collector;
    for (const auto* rank : group.members) {
        for (const auto& child : rank->process->children) {
            auto hole = hole_of(child);
            auto& alike = hole ? collector.find_or_add({}, hole->reason.text() + '\0' + child.command)
                               : collector.find_or_add(child.leading_thread()->stack, {});
            alike.hole = std::move(hole);
            alike.processes.push_back(&child);
            alike.ranks.insert(rank->number);
        }
    }
    return std::move(collector).take();
}

}  // namespace ranktop
