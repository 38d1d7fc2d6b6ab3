#pragma once

#include "model/comm.hpp"
#include "wire/field_list.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(Collective, number, operation, sizes, peer, root)
RANKTOP_FIELDS(ProcessGroup, name, description, members, started, finished, open, last)
RANKTOP_FIELDS(PendingMessage, is_send, peer, any_source, tag, collective, communicator, members, bytes)
RANKTOP_FIELDS(Comm, groups, pending, unmatched, traffic, gaps)

}  // namespace ranktop::wire
