#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ranktop::fleet {

/// A release carries its agent as a zstd frame. This unpacks the first such frame in `bytes`, if there is
/// one.
std::optional<std::string> unpack_agent(std::string_view bytes);

}  // namespace ranktop::fleet
