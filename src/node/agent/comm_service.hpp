#pragma once

#include <map>
#include <memory>

#include "node/agent/task.hpp"

namespace ranktop::comm {
class Libraries;
}

namespace ranktop::agent {

/// Adds the state of each rank's communication to a reply, when evidence is asked for.
class CommService {
public:
    void serve(const Task& task, wire::Reply& reply);

private:
    class Slot;

    std::shared_ptr<comm::Libraries> libraries_;
    std::map<ProcessId, std::shared_ptr<Slot>> slots_;
};

}  // namespace ranktop::agent
