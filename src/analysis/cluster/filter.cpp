#include "analysis/cluster/filter.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/cluster_units.hpp"
#include "model/host_list.hpp"

namespace ranktop::cluster {
namespace {

Patterns* patterns_named(Filter& filter, std::string_view key) {
    if (key == "user" || key == "users") return &filter.users;
    if (key == "account" || key == "accounts") return &filter.accounts;
    if (key == "partition" || key == "partitions") return &filter.partitions;
    if (key == "state" || key == "states") return &filter.states;
    return key == "qos" ? &filter.qos : nullptr;
}

/// A misspelt state would look like an empty queue.
Result<std::string> state_pattern(std::string_view word) {
    const std::string negation = word.starts_with('!') ? "!" : "";
    word.remove_prefix(negation.size());
    if (word.contains('*')) return negation + upper_case(word);
    if (const auto state = known_job_state(word)) return negation + std::string(*state);
    return fail(fmt::format("'{}' is not a job state", word),
                "use running, pending, suspended, or codes like PD");
}

bool mentions(const Job& job, const std::string& word) {
    const auto has_word = [&](const std::string& text) {
        return ::strcasestr(text.c_str(), word.c_str()) != nullptr;
    };
    const std::array fields{&job.id,  &job.name,  &job.user,   &job.account, &job.partition,
                            &job.qos, &job.state, &job.reason, &job.nodes,   &job.gpu_type};
    if (std::ranges::any_of(fields, [&](const std::string* field) { return has_word(*field); })) return true;
    if (word == std::to_string(job.raw_id)) return true;
    // A name inside brackets shows only when the list is spelt out.
    return job.nodes.contains('[') && word.find_first_of("0123456789") != std::string::npos &&
           std::ranges::any_of(expand_hosts(job.nodes).value_or(std::vector<std::string>()), has_word);
}

}  // namespace

void Patterns::add(std::string_view pattern) {
    if (pattern.starts_with('!')) {
        unwanted_.emplace_back(pattern.substr(1));
    } else {
        wanted_.emplace_back(pattern);
    }
}

bool Patterns::admit(std::string_view names) const {
    if (empty()) return true;
    return std::ranges::any_of(split(names, ','), [&](std::string_view piece) {
        const std::string name(piece);
        const auto matches = [&](const std::string& pattern) {
            return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
        };
        return (wanted_.empty() || std::ranges::any_of(wanted_, matches)) &&
               std::ranges::none_of(unwanted_, matches);
    });
}

Result<> Filter::add(std::string_view key, std::string_view values) {
    const auto list = split_words(values, key == "text" ? whitespace : ",; \t\n\"'");
    auto* patterns = patterns_named(*this, key);
    if (patterns == nullptr && key != "text" && key != "unix-group") {
        return fail(fmt::format("jobs cannot be told by '{}'", key),
                    "use user, unix-group, account, partition, qos, state or text");
    }
    if (list.empty()) return fail(fmt::format("no {} is named", key), "give it a value");
    for (const auto value : list) {
        if (patterns == &states) {
            RANKTOP_LET(state, state_pattern(value));
            states.add(state);
        } else if (patterns != nullptr) {
            patterns->add(value);
        } else if (key == "text") {
            words.push_back(lower_case(value));
        } else {
            unix_groups.emplace_back(value);
        }
    }
    return {};
}

bool Filter::admits(const Job& job, const Viewer& viewer) const {
    const bool in_group = unix_groups.empty() || group_members.contains(job.user) ||
                          (job.group_id && group_ids.contains(*job.group_id));
    return in_group && (!mine || viewer.owns(job)) && users.admit(job.user) && accounts.admit(job.account) &&
           partitions.admit(job.partition) && qos.admit(job.qos) && states.admit(job.state) &&
           std::ranges::all_of(words, [&](const std::string& word) { return mentions(job, word); });
}

Result<Filter> parse_search(std::string_view text) {
    Filter filter;
    for (const auto word : split_words(text)) {
        const auto key = word.substr(0, word.find_first_of("=:"));
        const bool is_test = key.size() < word.size() && patterns_named(filter, key) != nullptr;
        if (is_test && key.size() + 1 == word.size()) continue;
        RANKTOP_TRY(is_test ? filter.add(key, word.substr(key.size() + 1)) : filter.add("text", word));
    }
    return filter;
}

}  // namespace ranktop::cluster
