#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/drift/subject.hpp"

namespace ranktop::drift {

/// What the other hosts show of one RDMA port.
struct PortElsewhere {
    double best_rate = 0;
    int active = 0;
    int hosts = 0;
};

using Ports = std::map<std::string, PortElsewhere>;

Ports ports_of(std::span<const Subject> subjects);

/// The faults that one host or rank has by itself, without their holders.
std::vector<KnownFault> faults_of(const Subject& subject, const Ports& ports);

}  // namespace ranktop::drift
