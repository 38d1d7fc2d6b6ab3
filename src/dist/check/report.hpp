#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/rank_set.hpp"

namespace ranktop::dist {

/// The way between two hosts, which are given by their index in the report.
struct HostLink {
    enum class State { ok, slow, silent };

    int first = 0;
    int second = 0;
    std::optional<double> latency;    ///< Seconds, one way. Absent if nothing came back.
    std::optional<double> bandwidth;  ///< Bytes a second, in the slower direction.
    State state = State::ok;
};

struct CollectiveCheck {
    std::string_view name;
    RankSet wrong;  ///< The ranks that got a wrong result.
};

struct Fault {
    enum class Kind { slow, silent, wrong, unfinished };

    Kind kind;
    std::vector<std::string> hosts;
    RankSet ranks;
    std::string summary;
};

struct CheckReport {
    std::optional<int> world_size;
    std::string mpi;  ///< The library's own version string.
    std::string mpi_path;
    std::vector<std::string> hosts;
    std::vector<HostLink> links;
    std::vector<CollectiveCheck> collectives;  ///< Empty if they were not reached.
    std::vector<Fault> faults;
};

}  // namespace ranktop::dist
