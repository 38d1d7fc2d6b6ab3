#pragma once

#include <memory>

#include "base/error.hpp"
#include "model/cluster.hpp"

namespace ranktop::cluster {

/// The last time that any viewer asked Slurm, whether or not it got an answer.
struct Attempt {
    std::string host;
    int pid = 0;
    std::string user;
    std::string version;  ///< Of the ranktop that asked.
    std::int64_t ended_ms = 0;
    std::int64_t took_ms = 0;
    std::int64_t refresh_ms = 0;
    int failures = 0;  ///< In a row. With none, `last_error` is past.
    std::optional<Error> last_error;
    Time last_error_time = 0;

    bool operator==(const Attempt&) const = default;
};

/// The newest cluster that this process has, and how it came by it.
struct FeedState {
    enum class Role { viewer, publisher, site_viewer, site_publisher, files };

    std::shared_ptr<const Cluster> cluster;  ///< Null until there has been a good one.
    Attempt attempt;
    Role role = Role::viewer;
    std::string host;
    std::string version;
    std::string path;
    std::vector<std::string> remarks;  ///< On files that were ignored or could not be written.
    Time fresh_until = 0;
    bool asking = false;

    [[nodiscard]] const Error* error() const {
        return attempt.failures > 0 && attempt.last_error ? &*attempt.last_error : nullptr;
    }
    [[nodiscard]] bool stale(Time now) const {
        return role != Role::files && (error() != nullptr || now > fresh_until);
    }
};

}  // namespace ranktop::cluster
