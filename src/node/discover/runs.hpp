#pragma once

#include <map>
#include <set>
#include <vector>

#include "node/discover/tasks.hpp"

// Sorting out the tasks of a host that have one identity.
namespace ranktop::discover {

/// By rank.
using Run = std::map<int, Task>;

/// Drops what a dead rank has left behind: programs with its variables that no launcher holds and no live
/// rank runs.
void drop_leftovers(std::vector<Task>& tasks);

/// Keeps a program that a wrapper runs beside the rank, such as a monitor, from standing in once the rank is
/// gone. `bystanders` are those known from earlier looks, and gain the ones seen now.
void demote_bystanders(std::vector<Task>& tasks, std::set<ProcessId>& bystanders);

/// One run, unless the identity is one that two can share and some rank is there twice.
std::vector<Run> split_into_runs(const std::vector<Task>& tasks);

}  // namespace ranktop::discover
