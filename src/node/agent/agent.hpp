#pragma once

#include "node/agent/source_reader.hpp"
#include "node/agent/surveyor.hpp"
#include "node/sample/sampler.hpp"
#include "wire/messages.hpp"

namespace ranktop::agent {

/// Answers the viewer's requests about one host.
class Agent {
public:
    explicit Agent(const HostIdentity& host) : surveyor_(host) {}

    wire::Reply answer(const wire::Request& request);

private:
    void sample(const wire::Request& request, Deadline deadline, wire::Reply& reply);

    Surveyor surveyor_;
    Sampler sampler_;
    SourceReader sources_;
};

}  // namespace ranktop::agent
