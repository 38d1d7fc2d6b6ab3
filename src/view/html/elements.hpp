#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace ranktop::html {

/// `inner` is markup already. `classes` may be empty.
std::string element(std::string_view tag, std::string_view classes, std::string_view inner);

/// The same around untrusted text. Empty for empty text.
std::string text_element(std::string_view tag, std::string_view classes, std::string_view text);

/// Causes and remedies as a list.
std::string problem_list(std::span<const Error> problems);

}  // namespace ranktop::html
