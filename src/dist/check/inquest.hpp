#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dist/check/report.hpp"
#include "dist/place.hpp"

namespace ranktop::dist {

/// What can be learnt of a job without MPI, once that has stopped getting anywhere.
struct Evidence {
    std::string own_host;
    Hosts hosts;         ///< All that are known.
    Hosts host_of_rank;  ///< Empty names where it is not known.
    RankSet unheard;     ///< Ranks that gave no sign where the others did.
    Hosts unreachable;   ///< Hosts that neither accepted nor refused a connection.
    Hosts estranged;     ///< Other hosts that cannot reach each other.
    bool reports =
        false;  ///< Whether it falls to this rank to report: rank 0, or its deputy if that is cut off.
};

/// The hosts of the job that this one cannot reach, though it reaches others. All ranks call this, and each
/// host's first gets the answer. It is no proof of a fault, as MPI may use another network.
Hosts find_cut_off_hosts(const Environment& environment, const Place& place);

/// All ranks call this at about the same time. It takes up to `inquest_seconds`. `answered` has the host of
/// each rank that rank 0 has heard through MPI, and is empty before that stage and on other ranks.
Evidence hold_inquest(const Environment& environment, const Place& place, const Hosts& answered);

inline constexpr int inquest_seconds = 6;

/// Names the hosts or ranks that are silent, if the evidence singles any out.
std::optional<Fault> blame_silence(const Evidence& evidence);

}  // namespace ranktop::dist
