#pragma once

#include <vector>

#include "node/procfs/process_dir.hpp"

namespace ranktop::procfs {

/// The pids of the children of all its threads.
std::vector<int> children_of(const ProcessDir& process);

/// In a container with a network of its own, names, addresses and sockets mean other things than to us.
bool shares_our_network(const ProcessDir& process);

}  // namespace ranktop::procfs
