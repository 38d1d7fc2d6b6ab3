#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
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
    void append(std::string_view bytes, bool begins_run);
    void read_next() const;

    std::vector<std::string> blocks_;  ///< None grows, so none moves its bytes.
    std::vector<const char*> runs_;    ///< Where each run begins. Its first row builds on no other.
    std::size_t count_ = 0;
    std::vector<std::uint64_t> last_added_;
    std::string draft_;

    /// Rows are read where the last reading stopped, if that is on the way.
    mutable std::vector<std::uint64_t> last_read_;
    mutable std::size_t next_index_ = 0;
    mutable const char* next_bytes_ = nullptr;
};

}  // namespace ranktop::wire
