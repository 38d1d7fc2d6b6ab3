#pragma once

#include "node/agent/comm_service.hpp"
#include "node/agent/probe_service.hpp"
#include "node/agent/profile_service.hpp"
#include "node/agent/source_reader.hpp"
#include "node/agent/surveyor.hpp"
#include "node/agent/usage_service.hpp"
#include "node/sample/sampler.hpp"
#include "wire/messages.hpp"

namespace ranktop::agent {

/// Answers the viewer's requests about one host.
class Agent {
public:
    explicit Agent(const HostIdentity& host) : surveyor_(host) {}

    wire::Reply answer(const wire::Request& request);

private:
    std::vector<Family> find_families(const wire::Request& request, const std::vector<Sighting>& sightings);
    void sample(const Task& task, wire::Reply& reply);

    Surveyor surveyor_;
    Sampler sampler_;
    SourceReader sources_;
    UsageService usage_;
    CommService comm_;
    ProfileService profile_;
    ProbeService probe_;
};

}  // namespace ranktop::agent
