#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/environment.hpp"

namespace ranktop::tui {

/// What differs between terminals that take ANSI's sequences. As it stands, it describes xterm-256color.
struct TerminalType {
    bool takes_ansi = true;
    bool has_mouse = true;
    bool scrolls_at_last_cell = false;  ///< Whether writing in the bottom right corner moves all up a line.
    int colour_count = 256;
    std::string enter_screen = "\x1b[?1049h";
    std::string leave_screen = "\x1b[?1049l";
    std::string hide_cursor = "\x1b[?25l";
    std::string show_cursor = "\x1b[?25h";
};

/// Reads a compiled terminfo entry, as term(5) describes it. Nothing if it is malformed.
std::optional<TerminalType> parse_terminfo(std::string_view entry);

/// The type that TERM names, from wherever this system keeps terminfo. Without an entry, it is the default.
TerminalType find_terminal_type(const Environment& environment);

}  // namespace ranktop::tui
