#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ranktop::wire {

/// Rows of numbers, each stored as its differences from the one before, since neighbouring ranks are much
/// alike. Reading them in order is fastest, and only one thread may read at a time.
class NumberRows {
public:
    void add(std::span<const std::uint64_t> row);

    /// Valid until the next call. There may be more numbers after those of the row.
    [[nodiscard]] const std::uint64_t* at(std::size_t index) const;

private:
    void read_next() const;

    std::vector<std::string> full_runs_;  ///< The first row of each builds on no other.
    std::string last_run_;
    std::size_t count_ = 0;
    std::vector<std::uint64_t> last_added_;
    std::string draft_;

    /// Rows are read where the last reading stopped, if that is on the way.
    mutable std::vector<std::uint64_t> last_read_;
    mutable std::size_t next_index_ = 0;
    mutable std::size_t next_offset_ = 0;  ///< In its run.
};

}  // namespace ranktop::wire
