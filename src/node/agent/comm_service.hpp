#pragma once

#include "node/agent/task.hpp"

namespace ranktop::agent {

class CommService {
public:
    void serve(const Task& /*task*/, wire::Reply& /*reply*/) {}
};

}  // namespace ranktop::agent
