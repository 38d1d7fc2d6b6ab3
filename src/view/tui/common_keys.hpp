#pragma once

#include <optional>
#include <span>

#include "view/tui/key_table.hpp"

namespace ranktop::tui {

/// The keys that mean the same on every screen: help, quit, search and scrolling. Each help page begins
/// with them.
std::span<const Binding> common_bindings();

std::optional<Action> common_action_of(char32_t code);

}  // namespace ranktop::tui
