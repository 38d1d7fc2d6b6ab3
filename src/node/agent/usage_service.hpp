#pragma once

#include <memory>

#include "node/agent/task.hpp"

namespace ranktop::agent {

/// Adds what each rank uses, and the host's GPUs, to a reply.
class UsageService {
public:
    UsageService();
    ~UsageService();
    UsageService(const UsageService&) = delete;
    UsageService& operator=(const UsageService&) = delete;

    void serve(const Task& task, wire::Reply& reply);

private:
    struct Meters;
    std::unique_ptr<Meters> meters_;
};

}  // namespace ranktop::agent
