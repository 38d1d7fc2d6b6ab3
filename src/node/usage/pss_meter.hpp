#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "model/process.hpp"

namespace ranktop::usage {

/// Measures proportional set sizes. The kernel walks every page for one, under the lock on the memory map,
/// which a stuck process may hold for ever. So the reads run on another thread, and for a fiftieth of the
/// time at most.
class PssMeter {
public:
    struct Tree {
        std::vector<ProcessId> members;  ///< The root first.
        std::uint64_t rss_bytes = 0;
    };

    /// One value per tree. An earlier reading stands in for as long as the tree's RSS is much the same.
    std::vector<std::optional<std::uint64_t>> measure(const std::vector<Tree>& trees, Deadline deadline);

private:
    struct Slot;
    struct Sweep;

    void sweep(const std::vector<Tree>& trees, Deadline deadline);

    std::map<ProcessId, std::shared_ptr<Slot>> slots_;
    std::shared_ptr<Sweep> sweep_;
};

}  // namespace ranktop::usage
