#include "node/usage/ledger.hpp"

#include <algorithm>

namespace ranktop::usage {
namespace {

std::uint64_t excess(std::uint64_t some, std::uint64_t other) {
    return some - std::min(some, other);
}

Spent excess(const Spent& some, const Spent& other) {
    return {excess(some.cpu_ns, other.cpu_ns), excess(some.disk_read, other.disk_read),
            excess(some.disk_written, other.disk_written)};
}

Spent operator+(const Spent& some, const Spent& other) {
    return {some.cpu_ns + other.cpu_ns, some.disk_read + other.disk_read,
            some.disk_written + other.disk_written};
}

}  // namespace

void Ledger::update(std::span<const Account> accounts) {
    Entries living;
    for (const auto& account : accounts) living.emplace(account.id.pid, Entry{account});
    auto left_to = estates(living);
    for (auto& [pid, entry] : living) {
        const auto known = entries_.find(pid);
        const bool is_new = known == entries_.end() || known->second.account.id != entry.account.id;
        const auto before = is_new ? Entry{} : known->second;
        auto gained = excess(entry.account.pooled, before.account.pooled);
        entry.awaited = left_to[pid];
        // A child that was not waited for by the next look never will be: its parent ignores SIGCHLD.
        if (entry.account.reaped_faults != before.account.reaped_faults) {
            gained = excess(gained, before.awaited);
            entry.awaited = excess(left_to[pid], gained);
            gained = excess(gained, left_to[pid]);
        }
        total_ =
            total_ + gained + Spent{.cpu_ns = excess(entry.account.own_cpu_ns, before.account.own_cpu_ns)};
    }
    entries_ = std::move(living);
}

/// What was counted of the members that have ended, by their nearest living ancestor.
std::map<int, Spent> Ledger::estates(const Entries& living) const {
    const auto has_ended = [&](const Entry& entry) {
        const auto found = living.find(entry.account.id.pid);
        return found == living.end() || found->second.account.id != entry.account.id;
    };
    std::map<int, Spent> by_heir;
    for (const auto& [pid, entry] : entries_) {
        if (!has_ended(entry)) continue;
        auto heir = entries_.find(entry.account.parent);
        // Reused pids could close a cycle.
        for (auto steps = entries_.size(); heir != entries_.end() && has_ended(heir->second) && steps > 0;
             --steps)
            heir = entries_.find(heir->second.account.parent);
        if (heir == entries_.end() || has_ended(heir->second)) continue;
        auto& estate = by_heir[heir->first];
        estate = estate + entry.account.pooled + entry.awaited + Spent{.cpu_ns = entry.account.own_cpu_ns};
    }
    return by_heir;
}

}  // namespace ranktop::usage
