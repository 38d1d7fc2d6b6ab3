#pragma once

#include "model/host_identity.hpp"

namespace ranktop::discover {

HostIdentity identify_this_host();

}  // namespace ranktop::discover
