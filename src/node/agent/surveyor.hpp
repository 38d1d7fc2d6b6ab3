#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "node/discover/local_job.hpp"
#include "wire/messages.hpp"

namespace ranktop::agent {

/// Says which jobs are on this host, or which of its processes belong to the job that a request follows.
class Surveyor {
public:
    explicit Surveyor(const HostIdentity& host) : host_(host), finder_(host) {}

    std::vector<Sighting> survey(const wire::Request& request);

    /// As of the last survey.
    [[nodiscard]] const discover::ProcessTable& table() const { return table_; }

private:
    std::optional<Sighting> sight_chosen(const std::vector<int>& pids, const std::vector<Sighting>& jobs);
    void keep_followed(std::vector<Sighting>& sightings, const wire::Request& request);

    HostIdentity host_;
    discover::ProcessTable table_;
    discover::JobFinder finder_;
    std::map<int, ProcessId> chosen_;
    std::set<ProcessId> followed_;
};

}  // namespace ranktop::agent
