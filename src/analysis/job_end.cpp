#include "analysis/job_end.hpp"

#include <utility>

#include "analysis/timeline/places.hpp"
#include "model/sighting.hpp"

namespace ranktop {

bool is_over(const Snapshot& snapshot) {
    return snapshot.ended || (snapshot.job.launcher == chosen_launcher && !snapshot.ranks.empty() &&
                              std::cmp_equal(count_gone(snapshot), snapshot.ranks.size()));
}

}  // namespace ranktop
