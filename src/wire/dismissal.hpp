#pragma once

#include <string>
#include <string_view>

#include "wire/lines.hpp"

namespace ranktop::wire {

/// The line that tells the agent of one machine to exit, where srun gives many agents the same input.
inline std::string dismissal_of(std::string_view machine) {
    return std::string(line_mark).append("!exit ").append(machine);
}

}  // namespace ranktop::wire
