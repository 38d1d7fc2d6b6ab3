#include "model/cluster.hpp"

#include <algorithm>
#include <climits>

namespace ranktop::cluster {

std::optional<std::int64_t> Job::left_seconds() const {
    if (!limit_seconds || phase == Phase::ended) return std::nullopt;
    if (phase == Phase::pending) return limit_seconds;
    if (!used_seconds) return std::nullopt;
    return std::max<std::int64_t>(*limit_seconds - *used_seconds, 0);
}

int total_of(const std::vector<Gres>& list, Gres::Kind kind) {
    std::int64_t total = 0;
    for (const auto& gres : list) total += gres.kind == kind ? gres.count : 0;
    return static_cast<int>(std::min<std::int64_t>(total, INT_MAX));
}

}  // namespace ranktop::cluster
