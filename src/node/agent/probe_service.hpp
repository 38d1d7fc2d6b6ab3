#pragma once

#include "node/agent/task.hpp"

namespace ranktop::agent {

/// Reports on the host's environment, when a request orders that.
class ProbeService {
public:
    void serve(const Task& task, wire::Reply& reply);
};

}  // namespace ranktop::agent
