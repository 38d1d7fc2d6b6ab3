#include "model/verdict.hpp"

#include <array>

namespace ranktop {

std::string_view to_string(Verdict::Kind kind) {
    constexpr std::array words{"hung", "busy", "slow", "healthy", "unknown"};
    return words.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Finding::Role role) {
    constexpr std::array words{"culprit", "waiting", "working", "unknown"};
    return words.at(static_cast<std::size_t>(role));
}

}  // namespace ranktop
