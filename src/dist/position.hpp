#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "dist/ancestry.hpp"
#include "dist/sourced.hpp"
#include "launch/launchers.hpp"

namespace ranktop::dist {

/// What the innermost launcher has told this process.
struct Position {
    const launch::Launcher* launcher = nullptr;  ///< Null outside any, where this is rank 0 of 1.
    Count rank;
    Count local_rank;
    Count size;
    Count local_size;
    Count node_index;
    Count node_count;

    std::string job;  ///< The same on all ranks of this launch. Empty if nothing tells it from others.
    bool launcher_in_sight = false;  ///< Whether a launcher's process is among our ancestors.
    /// What other launchers' variables say, where that is something else: "srun: SLURM_PROCID=1,
    /// SLURM_NTASKS=2".
    std::vector<std::string> disagreements;

    [[nodiscard]] std::string_view launcher_name() const { return launcher == nullptr ? "" : launcher->name; }
    [[nodiscard]] bool is_alone() const { return size.value == 1; }
    [[nodiscard]] bool is_on_one_host() const {
        return is_alone() || (size && local_size.value >= *size) ||
               (node_count.is_certain() && *node_count == 1);
    }
};

/// Unlike the search for other people's jobs, this is strict: a variable of the chosen launcher that is not a
/// number, or that puts a rank beyond the size, is an error.
Result<Position> read_position(const Environment& environment, const Ancestry& ancestry);

/// The first of these variables that is set, which must be a whole number from `least` on.
Result<Count> read_count(const Environment& environment, std::array<std::string_view, 2> names,
                         int least = 0);

}  // namespace ranktop::dist
