#pragma once

#include <span>
#include <vector>

#include "analysis/hang/knots.hpp"
#include "base/memo.hpp"

namespace ranktop::hang {

/// All ranks over one run of looks. It points into the looks and the sites.
struct Situation {
    Situation(Looks all, Sites& sites);
    Situation(const Situation&) = delete;
    Situation& operator=(const Situation&) = delete;

    Looks looks;
    double seconds = 0;
    int size = 0;  ///< Of the job, of which `standings` may hold only some ranks.
    std::vector<Standing> standings;
    std::vector<Party> parties;
    Memo memo;  ///< For what rules ask of all ranks, as there may be thousands of knots.

    /// Null for a rank that was not looked at.
    [[nodiscard]] const Standing* find(int rank) const;
    [[nodiscard]] bool is_on_one_host() const;
};

}  // namespace ranktop::hang
