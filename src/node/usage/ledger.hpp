#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "model/process.hpp"

namespace ranktop::usage {

/// The counters that a parent inherits from a child when it waits for it.
struct Spent {
    std::uint64_t cpu_ns = 0;
    std::uint64_t disk_read = 0, disk_written = 0;

    bool operator==(const Spent&) const = default;
};

/// One look at a member of a tree.
struct Account {
    ProcessId id;
    int parent = 0;
    std::uint64_t own_cpu_ns = 0;
    /// CPU time of the children that it has waited for, and their disk traffic together with its own: the
    /// kernel does not keep those apart.
    Spent pooled;
    std::uint64_t reaped_faults = 0;  ///< Rises whenever it has waited for a child.
};

/// Adds up what a tree of processes spends, so that the total never falls and nothing counts twice. A child
/// counts while it lives; when it shows up in its parent's counters, only what it spent since is added.
class Ledger {
public:
    /// `accounts` are all living members, and were read in their order, parents first.
    void update(std::span<const Account> accounts);

    [[nodiscard]] const Spent& total() const { return total_; }

private:
    struct Entry {
        Account account;
        /// Counted already, of children that ended after it was last read.
        Spent awaited;
    };
    using Entries = std::map<int, Entry>;

    [[nodiscard]] std::map<int, Spent> estates(const Entries& living) const;

    Entries entries_;
    Spent total_;
};

}  // namespace ranktop::usage
