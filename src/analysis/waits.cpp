#include "analysis/waits.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "base/breath.hpp"

namespace ranktop {
namespace {

constexpr std::size_t most_groups_of_a_kind = 3;
constexpr double longest_nap_seconds = 0.1;

using Threads = std::vector<RankThread>;

bool is_telling(const Wait& wait) {
    if (wait.kind == Wait::Kind::sleep) return wait.seconds_left || wait.seconds >= longest_nap_seconds;
    return wait.kind != Wait::Kind::lock && wait.kind != Wait::Kind::poll;
}

WaitGroup merge(const Threads& threads) {
    const auto& first = *threads.front().thread->wait;
    WaitGroup group{.wait = first};
    for (const auto& [rank, thread] : threads) {
        breathe();
        const auto& wait = *thread->wait;
        group.ranks.insert(rank);
        if (wait.pid != first.pid) group.wait.pid.reset();
        if (wait.subject != first.subject) {
            group.wait.subject.clear();
            group.example = first.subject.empty() ? wait.subject : first.subject;
        }
        group.times_differ |= wait.seconds != first.seconds;
        group.wait.seconds = std::max(group.wait.seconds, wait.seconds);
        group.wait.seconds_left = std::max(group.wait.seconds_left, wait.seconds_left);
    }
    return group;
}

/// By subject if there are few. Of many, one that most threads share stays apart from the rest.
std::vector<Threads> split_by_subject(const Threads& threads) {
    std::map<std::string_view, std::size_t> counts;
    for (const auto& one : threads) ++counts[one.thread->wait->subject];
    std::map<std::optional<std::string_view>, std::size_t> places;
    std::vector<Threads> parts;
    for (const auto& one : threads) {
        const std::string_view subject = one.thread->wait->subject;
        const bool apart = counts.size() <= most_groups_of_a_kind || counts[subject] * 2 > threads.size();
        const auto [place, is_new] =
            places.try_emplace(apart ? std::optional(subject) : std::nullopt, parts.size());
        if (is_new) parts.emplace_back();
        parts[place->second].push_back(one);
    }
    return parts;
}

}  // namespace

std::vector<WaitGroup> group_waits(std::span<const RankThread> threads) {
    std::map<Wait::Kind, Threads> by_kind;
    for (const auto& one : threads) {
        breathe();
        if (const auto& wait = one.thread->wait; wait && is_telling(*wait))
            by_kind[wait->kind].push_back(one);
    }
    std::vector<WaitGroup> groups;
    for (const auto& [kind, alike] : by_kind) {
        for (const auto& part : split_by_subject(alike)) groups.push_back(merge(part));
    }
    return groups;
}

}  // namespace ranktop
