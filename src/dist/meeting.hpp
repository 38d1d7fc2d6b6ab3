#pragma once

#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "dist/place.hpp"
#include "model/rank_set.hpp"

namespace ranktop::dist {

/// Who came to a meeting.
struct Attendance {
    Hosts host_of_rank;  ///< Empty names for ranks that did not come.
    int port = 0;        ///< Free on rank 0's host. Known only if all came.

    [[nodiscard]] RankSet absent() const;
};

/// Lets the ranks of a job tell each other their hosts, through files in a folder that the hosts share: the
/// home folder, or RANKTOP_SHARED_DIR. The last to leave removes them. The launcher's own channel is no
/// choice: once a rank has used that, Hydra and Open MPI treat the job as one of MPI, and kill it if it ends
/// otherwise.
///
/// Only ranks that give the same `purpose` meet. At the deadline it returns those seen so far. It fails if
/// the folder cannot be used.
Result<Attendance> meet(const Environment& environment, const Position& position, const std::string& host,
                        std::string_view purpose, Deadline deadline);

/// A port that follows from the job alone, so that its ranks agree on it without a word.
int port_of_job(const Position& position);

/// The first port from `port_of_job` on that is free on this host.
int free_port(const Position& position);

}  // namespace ranktop::dist
