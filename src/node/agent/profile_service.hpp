#pragma once

#include <optional>

#include "node/agent/source_reader.hpp"
#include "node/agent/task.hpp"
#include "node/profile/profiler.hpp"
#include "wire/profile_codec.hpp"

namespace ranktop::agent {

/// Keeps a profiler running for as long as requests hold an order for one, and answers each with its sums.
class ProfileService {
public:
    void serve(const Task& task, wire::Reply& reply);

private:
    void add_sources(const Task& task, const ProfileBatch& batch, wire::Reply& reply);

    std::optional<profile::Profiler> profiler_;
    wire::BatchEncoder encoder_;
    SourceReader sources_;
};

}  // namespace ranktop::agent
