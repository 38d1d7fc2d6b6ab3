#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "model/cluster.hpp"

namespace ranktop::cluster {

/// Who is looking.
struct Viewer {
    std::string user;
    std::uint32_t id = 0;

    /// By name where the job has one, since saved files may come from a host with other numbers.
    [[nodiscard]] bool owns(const Job& job) const {
        return job.user == user || (job.user_id == id && job.user == std::to_string(id));
    }
};

/// Names with the shell's wildcards. One that starts with `!` excludes.
class Patterns {
public:
    void add(std::string_view pattern);
    [[nodiscard]] bool empty() const { return wanted_.empty() && unwanted_.empty(); }
    /// `names` may be several, with commas.
    [[nodiscard]] bool admit(std::string_view names) const;

private:
    std::vector<std::string> wanted_, unwanted_;
};

/// Admits the jobs that pass all of its tests.
struct Filter {
    std::string name;
    bool mine = false;
    Patterns users, accounts, partitions, qos, states;
    std::vector<std::string> words;  ///< In lower case. Each must occur in some field.

    /// The names of Unix groups, and what the caller has looked up for them.
    std::vector<std::string> unix_groups;
    std::set<std::uint32_t> group_ids;
    std::set<std::string> group_members;

    /// `key` is user, account, partition, qos, state, unix-group or text; all but the last take lists.
    Result<> add(std::string_view key, std::string_view values);
    [[nodiscard]] bool admits(const Job& job, const Viewer& viewer) const;
};

/// What is typed after `/`: words, and tests such as `user=ann state=pd`.
Result<Filter> parse_search(std::string_view text);

}  // namespace ranktop::cluster
