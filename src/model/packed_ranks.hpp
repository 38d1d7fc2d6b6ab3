#pragma once

#include <cstddef>

#include "model/snapshot.hpp"

namespace ranktop {

/// From this many ranks on, the viewer keeps no more of a look than it must.
inline constexpr std::size_t many_ranks = 2000;

/// The ranks of a look in a tenth of their space. Only one thread may unpack at a time.
class PackedRanks {
public:
    PackedRanks() = default;
    PackedRanks(const PackedRanks&) = delete;
    PackedRanks& operator=(const PackedRanks&) = delete;
    virtual ~PackedRanks() = default;

    [[nodiscard]] virtual std::size_t size() const = 0;
    [[nodiscard]] virtual int number_at(std::size_t index) const = 0;
    /// What `rank` alone holds is written over, which saves allocating it again.
    virtual void unpack(std::size_t index, Rank& rank) const = 0;
};

/// Whether or not they are packed.
std::size_t count_ranks(const Snapshot& look);

/// For keeping: a look that has `packed` ranks loses the others, and its GPUs. Any other stays as it is.
std::shared_ptr<const Snapshot> lightened(std::shared_ptr<const Snapshot> look);

/// Gives such a look its ranks back.
std::shared_ptr<const Snapshot> unpacked(std::shared_ptr<const Snapshot> look);

}  // namespace ranktop
