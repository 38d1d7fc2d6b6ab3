#pragma once

#include <vector>

#include "node/discover/process_table.hpp"

namespace ranktop::discover {

/// A process's claims with the innermost launcher's first: the one that the fewest ancestors share. The
/// ancestors' claims must have been through this already.
std::vector<launch::Claim> order_claims(const HostProcess& process);

}  // namespace ranktop::discover
