#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dist/meeting.hpp"

namespace ranktop::dist {

struct TorchVariables {
    std::vector<std::pair<std::string, std::string>> settings;
    std::string warning;  ///< What had to be guessed, if that may be wrong.
};

/// Whether the ranks must hear from each other to agree on `torch_variables`.
bool must_agree(const Environment& environment, const Place& place);

/// The variables that torchrun would have set. MASTER_ADDR and MASTER_PORT stay as they are if they are set.
/// Where `must_agree`, all ranks must call this, and they meet unless they have `met` in another way.
Result<TorchVariables> torch_variables(const Environment& environment, Place place, Duration patience,
                                       std::optional<Attendance> met = {});

}  // namespace ranktop::dist
