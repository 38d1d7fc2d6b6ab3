#include "node/wait/holders.hpp"

#include <set>

#include "base/text.hpp"
#include "node/procfs/relations.hpp"
#include "node/procfs/task.hpp"

namespace ranktop::wait {
namespace {

std::optional<int> only_one(const std::set<int>& pids) {
    return pids.size() == 1 && *pids.begin() > 0 ? std::optional(*pids.begin()) : std::nullopt;
}

}  // namespace

// A holder's line reads "3: FLOCK ADVISORY WRITE 4188 ...". Its waiters follow, with "->" after the number.
std::optional<int> lock_holder(std::string_view locks, int waiting_pid) {
    std::set<int> holders;
    int holder = 0;
    for (const auto line : split(locks, '\n')) {
        const auto words = split_words(line);
        if (words.size() < 6) continue;
        if (words[1] != "->") {
            holder = parse_number<int>(words[4]).value_or(0);
        } else if (parse_number<int>(words[5]) == waiting_pid) {
            holders.insert(holder);
        }
    }
    return only_one(holders);
}

std::optional<int> awaited_child(const procfs::ProcessDir& process, int asked) {
    const auto listed = procfs::children_of(process);
    std::set<int> children(listed.begin(), listed.end());
    if (asked <= 0) return only_one(children);
    const bool same_namespace = procfs::inner_id(process, process.pid()) == process.pid();
    if (same_namespace) return asked;
    std::erase_if(children, [&](int pid) {
        const auto child = procfs::ProcessDir::open(pid);
        return !child || procfs::inner_id(*child, pid) != asked;
    });
    return only_one(children);
}

}  // namespace ranktop::wait
