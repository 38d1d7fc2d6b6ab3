#include "view/tui/common_keys.hpp"

#include <algorithm>
#include <vector>

#include "view/tui/terminal/key_decoder.hpp"

namespace ranktop::tui {

std::span<const Binding> common_bindings() {
    static const std::vector<Binding> table{
        {Action::help, {U'?'}, "?", "open or close this page", "help", 0},
        {Action::quit, {U'q', U'Q'}, "q", "quit", "quit", 1},
        {Action::search, {U'/'}, "/", "search", "search", 7},
        {Action::cancel, {keys::escape}, "Esc", "close a page or end a search"},
        {Action::up, {keys::up, U'k'}, "up down", "select or scroll (also k, j)"},
        {Action::down, {keys::down, U'j'}},
        {Action::page_up,
         {keys::page_up, keys::control('b')},
         "PgUp PgDn",
         "move by a page (also Ctrl-B, Ctrl-F)"},
        {Action::page_down, {keys::page_down, keys::control('f')}},
        {Action::top, {keys::home}, "Home End", "the first or the last row (also G)"},
        {Action::bottom, {keys::end, U'G'}},
    };
    return table;
}

std::optional<Action> common_action_of(char32_t code) {
    for (const auto& binding : common_bindings()) {
        if (code != 0 && std::ranges::count(binding.codes, code) > 0) return binding.action;
    }
    return std::nullopt;
}

}  // namespace ranktop::tui
