#pragma once

#include "node/agent/task.hpp"

namespace ranktop::agent {

class ProfileService {
public:
    void serve(const Task& /*task*/, wire::Reply& /*reply*/) {}
};

}  // namespace ranktop::agent
