#pragma once

#include "model/host_identity.hpp"
#include "model/sighting.hpp"
#include "node/discover/local_job.hpp"

namespace ranktop::discover {

/// What the viewer is told of a job's processes here, leads aside.
Sighting describe(const LocalJob& job, const HostIdentity& host);

}  // namespace ranktop::discover
