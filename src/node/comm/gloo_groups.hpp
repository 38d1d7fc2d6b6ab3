#pragma once

#include <vector>

#include "node/comm/gloo_backend.hpp"
#include "node/comm/hidden_variable.hpp"

namespace ranktop::comm::gloo {

/// Follows the gloo back ends of the groups in PyTorch's registry.
class Groups {
public:
    /// The library must have been opened with `type_names`.
    explicit Groups(const Library& library);

    /// Call it after the flight recorder's groups were added.
    void read(Memory& memory, Comm& comm);

    [[nodiscard]] bool empty() const { return backends_.empty(); }

private:
    void list(Memory& memory, const Map& registry);

    Types types_{};
    HiddenVariable registry_;
    std::optional<std::uint64_t> listed_size_;
    std::vector<Backend> backends_;
};

}  // namespace ranktop::comm::gloo
