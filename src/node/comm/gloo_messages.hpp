#pragma once

#include "node/comm/gloo_backend.hpp"

namespace ranktop::comm::gloo {

/// The program's own sends and receives that wait in a context of gloo's TCP transport: the oldest for each
/// peer and tag. Peers count within the group. What is left out is noted in `comm`.
std::vector<PendingMessage> pending_messages(Memory& memory, const Types& types, Address context, Comm& comm);

}  // namespace ranktop::comm::gloo
