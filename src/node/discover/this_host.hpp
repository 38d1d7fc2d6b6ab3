#pragma once

#include "model/host_identity.hpp"
#include "model/process.hpp"

namespace ranktop::discover {

HostIdentity identify_this_host();

/// A key that only this process has, on any host.
std::string process_key(ProcessId process, const HostIdentity& host);

}  // namespace ranktop::discover
