#include "analysis/drift/differences.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/drift/wording.hpp"
#include "base/word_patterns.hpp"

namespace ranktop::drift {
namespace {

/// Equal machines differ a little in the memory that their firmware keeps, and in all that is derived from
/// it.
constexpr std::string_view rough_keys = "memory_bytes numa.*.memory_bytes shm.size_bytes limits.processes.*";
constexpr double tolerance = 0.03;

/// By how often each is what breaks a job.
constexpr std::array<std::string_view, 8> precedence{"probes.*",
                                                     "nccl.* gpu.driver_version gpu.devices pytorch.*",
                                                     "envs.NCCL_* comm_device.* limits.locked*",
                                                     "python* mpi.*",
                                                     "envs.* libraries.* modules gpu.* network.* rdma.*",
                                                     "limits.* cgroup.* shm.* usable_cpus",
                                                     "packages.*",
                                                     "*"};

struct Group {
    Fact value;
    std::vector<const Subject*> subjects;
};

/// The groups of one key.
struct Tally {
    std::vector<Group> groups;
    std::unordered_map<std::string, std::size_t> by_identity;
    const Subject* last = nullptr;

    void add(std::string_view key, const Fact& value, const Subject& subject) {
        // A saved report may have a name twice.
        if (std::exchange(last, &subject) == &subject) return;
        auto identity = value.kind == Fact::Kind::list ? value.json() : value.text;
        if (value.secret_tag != 0) identity.append(1, '\0').append(std::to_string(value.secret_tag));
        auto [entry, is_new] = by_identity.try_emplace(std::move(identity), groups.size());
        if (is_new && value.number() && fits_pattern(key, rough_keys)) {
            const auto is_near = [number = *value.number()](const Group& group) {
                return std::abs(group.value.number().value_or(-1) - number) <= tolerance * number;
            };
            entry->second = std::ranges::find_if(groups, is_near) - groups.begin();
        }
        if (entry->second == groups.size()) groups.push_back({value});
        groups[entry->second].subjects.push_back(&subject);
    }
};

/// What was masked before it was saved has no tag, and may equal any secret that is masked alike.
void join_untagged_secrets(std::vector<Group>& groups) {
    if (std::ranges::none_of(groups, [](const Group& group) { return group.value.secret_tag != 0; })) return;
    std::unordered_map<std::string, Group*> untagged;
    for (auto& group : groups) {
        if (group.value.secret_tag == 0) untagged[group.value.text] = &group;
    }
    for (auto& group : groups) {
        const auto alike = untagged.find(group.value.text);
        if (group.value.secret_tag == 0 || alike == untagged.end()) continue;
        std::ranges::copy(std::exchange(group.subjects, {}), std::back_inserter(alike->second->subjects));
    }
    std::erase_if(groups, [](const Group& group) { return group.subjects.empty(); });
}

bool should_differ(std::string_view key, const std::vector<Group>& groups) {
    // That a probe found nothing shows in the keys that it would have given.
    const auto has_answer = [](const Group& group) { return fits_pattern(group.value.text, "ok absent"); };
    if (key.starts_with("probes.")) return std::ranges::all_of(groups, has_answer);
    if (!fits_pattern(key, "envs.* libraries.* nccl.config.* program python.executable")) return false;
    const auto& first = groups.front();
    return std::ranges::all_of(groups, [&](const Group& group) {
        return group.value && group.value.secret_tag == 0 &&
               std::ranges::all_of(group.subjects, [&](const Subject* subject) {
                   return differ_only_in_identity(*first.subjects.front(), first.value.text, *subject,
                                                  group.value.text);
               });
    });
}

/// Two saved runs on mixed hardware do not differ if each has the same mix.
bool is_alike_in_all_files(const std::vector<Group>& groups) {
    std::set<std::string_view> all;
    std::size_t fewest = SIZE_MAX;
    for (const auto& group : groups) {
        std::set<std::string_view> files;
        for (const auto* subject : group.subjects) files.insert(subject->report->file);
        fewest = std::min(fewest, files.size());
        all.merge(files);
    }
    return all.size() > 1 && fewest == all.size();
}

/// The keys of packages that `pip freeze`, and so sysprobe, leaves out.
std::set<std::string> unfrozen_packages(std::span<const Subject> subjects) {
    std::set<std::string> keys{"packages.pip", "packages.setuptools", "packages.wheel"};
    if (std::ranges::none_of(subjects, &Subject::is_from_sysprobe)) return keys;
    for (const auto& subject : subjects) {
        for (const auto& package : (*subject.facts)["package_origins"].members)
            keys.insert("packages." + package.name);
    }
    return keys;
}

Group those_without(const std::string& key, const std::vector<Group>& groups,
                    std::span<const Subject> subjects, bool sysprobe_would_list) {
    std::vector<bool> has(subjects.size());
    for (const auto& group : groups) {
        for (const auto* subject : group.subjects) has[subject - subjects.data()] = true;
    }
    Group without;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
        if (has[i] || (subjects[i].rank && !key.starts_with("envs.") && key != "python_version")) continue;
        if (is_known_to_lack(subjects[i], key) && (sysprobe_would_list || !subjects[i].is_from_sysprobe()))
            without.subjects.push_back(&subjects[i]);
    }
    return without;
}

Difference difference_of(const std::string& key, std::vector<Group> groups) {
    std::ranges::sort(groups, {}, [](const Group& group) {
        return std::pair(group.subjects.size(), group.subjects.front());
    });
    Difference difference{.key = key};
    for (auto& group : groups) {
        difference.values.push_back({.value = group.value,
                                     .text = value_text(key, group.value),
                                     .holders = holders_of(group.subjects),
                                     .odd = group.subjects.size() < groups.back().subjects.size()});
    }
    return difference;
}

}  // namespace

std::vector<Difference> differences_between(std::span<const Subject> subjects) {
    std::unordered_map<std::string, Tally> tallies;
    for (const auto& subject : subjects) {
        for_each_comparable(subject, [&](const std::string& key, const Fact& value) {
            tallies[key].add(key, value, subject);
        });
    }
    const auto unfrozen = unfrozen_packages(subjects);
    std::map<std::pair<std::size_t, std::string>, Difference> ordered;
    for (auto& [key, tally] : tallies) {
        auto& groups = tally.groups;
        join_untagged_secrets(groups);
        if (auto without = those_without(key, groups, subjects, !unfrozen.contains(key));
            !without.subjects.empty())
            groups.push_back(std::move(without));
        if (groups.size() < 2 || should_differ(key, groups) || is_alike_in_all_files(groups)) continue;
        std::size_t place = 0;
        while (!fits_pattern(key, precedence.at(place))) ++place;
        ordered.emplace(std::pair(place, key), difference_of(key, std::move(groups)));
    }
    std::vector<Difference> differences;
    differences.reserve(ordered.size());
    for (auto& [place, difference] : ordered) differences.push_back(std::move(difference));
    return differences;
}

}  // namespace ranktop::drift
