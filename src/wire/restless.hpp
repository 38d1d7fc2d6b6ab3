#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "model/process.hpp"

namespace ranktop::wire {

/// Learns which variables differ between ranks or looks. Those are sent one by one and not remembered, so
/// that the many beside them can be.
class RestlessVariables {
public:
    void note(const Process& process);
    [[nodiscard]] bool contains(const Variable& variable) const;

private:
    /// By hash, as a mistake only costs bytes: a few of the values that each has had.
    std::unordered_map<std::size_t, std::vector<std::size_t>> values_;
};

}  // namespace ranktop::wire
