#pragma once

#include "model/comm.hpp"
#include "wire/field_list.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(Collective, number, operation, sizes, root)
RANKTOP_FIELDS(ProcessGroup, name, description, members, started, finished, open, last, backend)
RANKTOP_FIELDS(PendingMessage, is_send, peer, any_source, tag, collective, communicator, members, bytes,
               awaited)
RANKTOP_FIELDS(Comm, groups, pending, unmatched, traffic, gaps, is_partial, traffic_is_shared)

}  // namespace ranktop::wire
