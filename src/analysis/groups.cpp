#include "analysis/groups.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "analysis/steady_stacks.hpp"
#include "base/breath.hpp"
#include "model/prefetch.hpp"

namespace ranktop {
namespace {

Error reason_for_no_stack(const Process& process) {
    if (process.error) return *process.error;
    for (const auto& thread : process.threads) {
        if (!thread.gap.empty()) return {.cause = thread.gap};
    }
    switch (process.state) {
        case State::missing: return {.cause = "no process was found for this rank"};
        case State::unreachable: return {.cause = "its host could not be reached"};
        case State::zombie: return {.cause = "the process has exited"};
        default: return {.cause = "no Python code is running"};
    }
}

void add_member(Group& group, const Rank& rank) {
    group.ranks.insert(rank.number);
    group.members.push_back(&rank);
    group.has_children |= !rank.process->children.empty();
    group.still_for = std::min(group.still_for, rank.still_for);
}

auto largest_first(const Group& group) {
    return std::pair(-std::ssize(group.members), group.ranks.first());
}

void mark_odd(std::vector<Group>& by_size) {
    const auto largest = std::ranges::find_if(by_size, [](const Group& group) { return !group.hole; });
    const auto is_small = [&](const Group& group) {
        return !group.hole && group.members.size() * 2 <= largest->members.size();
    };
    std::size_t in_small = 0;
    std::size_t in_large = 0;
    for (const auto& group : by_size) {
        if (!group.hole) (is_small(group) ? in_small : in_large) += group.members.size();
    }
    for (auto& group : by_size) group.odd = in_small <= in_large && is_small(group);
}

}  // namespace

std::optional<Hole> hole_of(const Process& process) {
    if (process.leading_thread() != nullptr) return std::nullopt;
    return Hole{process.state, reason_for_no_stack(process)};
}

Group group_of_one(const Rank& rank) {
    Group group{.hole = hole_of(*rank.process), .still_for = rank.still_for};
    if (!group.hole) group.stack = rank.process->leading_thread()->stack;
    add_member(group, rank);
    return group;
}

std::vector<Group> group_ranks(const Snapshot& snapshot) {
    std::vector<Group> groups;
    std::unordered_map<Stack, std::size_t> by_stack;
    std::map<std::tuple<State, std::string, std::string>, std::size_t> by_hole;
    SteadyStacks steady;
    for (const auto& rank : snapshot.ranks) {
        breathe();
        prefetch_after(rank, snapshot.ranks);
        auto hole = hole_of(*rank.process);
        auto stack = hole ? Stack() : steady.of(rank.process->leading_thread()->stack);
        const auto index =
            hole ? by_hole.try_emplace({hole->state, hole->reason.cause, hole->reason.remedy}, groups.size())
                       .first->second
                 : by_stack.try_emplace(stack, groups.size()).first->second;
        if (index == groups.size())
            groups.push_back(
                {.stack = std::move(stack), .hole = std::move(hole), .still_for = rank.still_for});
        add_member(groups[index], rank);
    }
    std::ranges::sort(groups, {}, largest_first);
    mark_odd(groups);
    return groups;
}

std::vector<Group> group_ranks_holes_last(const Snapshot& snapshot) {
    auto groups = group_ranks(snapshot);
    std::ranges::sort(groups, {}, [](const Group& group) {
        return std::pair(group.hole.has_value(), largest_first(group));
    });
    return groups;
}

}  // namespace ranktop
