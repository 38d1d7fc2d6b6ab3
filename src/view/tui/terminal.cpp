#include "view/tui/terminal.hpp"

#include <langinfo.h>
#include <ncurses.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>

#include "base/unicode.hpp"

namespace ranktop::tui {
namespace {

constexpr std::string_view mouse_on = "\x1b[?1000h\x1b[?1006h";
constexpr std::string_view mouse_off = "\x1b[?1006l\x1b[?1000l";

/// ncurses is linked in, and by itself looks only where the distribution that built it keeps terminfo.
constexpr std::string_view terminfo_folders =
    "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo:/usr/lib64/terminfo:"
    "/usr/local/share/terminfo:/run/current-system/sw/share/terminfo";

std::optional<std::string> variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

/// A capability of the current terminal, without its padding. Empty if it has none.
std::string capability(const char* name) {
    const char* value = ::tigetstr(name);
    const std::string text = value == nullptr ? "" : value;
    return text.substr(0, text.find("$<"));
}

/// Sessions on clusters often name a UTF-8 locale that only the user's laptop has.
bool set_up_locale() {
    const auto is_utf8 = [] { return std::string_view(::nl_langinfo(CODESET)) == "UTF-8"; };
    std::setlocale(LC_CTYPE, "");
    for (const char* substitute : {"C.UTF-8", "en_US.UTF-8"}) {
        if (!is_utf8() && locale_names_utf8()) std::setlocale(LC_CTYPE, substitute);
    }
    return is_utf8();
}

/// Leaves the environment, which our children inherit, and the handlers of signals as they were.
SCREEN* start_curses() {
    const auto folders = variable("TERMINFO_DIRS");
    auto search_path = folders.value_or("").append(":").append(terminfo_folders);
    if (const auto prefix = variable("CONDA_PREFIX")) search_path += ":" + *prefix + "/share/terminfo";
    ::setenv("TERMINFO_DIRS", search_path.c_str(), 1);
    constexpr std::array signals{SIGINT, SIGTERM, SIGTSTP, SIGWINCH};
    std::array<struct sigaction, signals.size()> handlers{};
    for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals.at(i), nullptr, &handlers.at(i));

    SCREEN* started = nullptr;
    for (const auto& type :
         {variable("TERM").value_or(""), std::string("xterm-256color"), std::string("xterm")}) {
        if (started == nullptr && !type.empty()) started = ::newterm(type.c_str(), stdout, stdin);
    }

    for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals.at(i), &handlers.at(i), nullptr);
    ::unsetenv("TERMINFO_DIRS");
    if (folders) ::setenv("TERMINFO_DIRS", folders->c_str(), 1);
    return started;
}

short pair_of(Ink ink) {
    return static_cast<short>(ink);  // `plain` is 0, which is the terminal's default pair.
}

attr_t attributes_of(Style style, int colour_count) {
    const auto look = appearance_of(style.ink, colour_count);
    return (style.bold ? A_BOLD : 0) | (look.dim ? A_DIM : 0) | (look.reverse ? A_REVERSE : 0) |
           (look.underline ? A_UNDERLINE : 0);
}

/// Keeps the width, with a question mark in each cell of any other character.
std::string as_ascii(std::string_view text) {
    std::string ascii;
    while (!text.empty()) {
        const auto character = take_utf8(text).value_or(U'?');
        ascii.append(cell_width(character), character < 0x80 ? static_cast<char>(character) : '?');
    }
    return ascii;
}

}  // namespace

Result<std::unique_ptr<Terminal>> Terminal::open() {
    const std::string remedy = "use 'ranktop once', which prints plain text";
    termios modes{};
    if (::tcgetattr(STDOUT_FILENO, &modes) != 0) return fail("standard output is not a terminal", remedy);
    std::unique_ptr<Terminal> terminal(new Terminal);
    if (::isatty(STDIN_FILENO) == 0) {
        auto own_input = Fd::open("/dev/tty");
        if (!own_input) return fail("there is no terminal to read keys from", remedy);
        terminal->own_input_ = std::move(*own_input);
    }
    terminal->unicode_ = set_up_locale();
    terminal->screen_ = start_curses();
    if (terminal->screen_ == nullptr) {
        return fail("found no description of this terminal",
                    "set TERMINFO to a terminfo folder, or " + remedy);
    }
    terminal->taken_ = true;
    if (capability("cup").empty()) return fail("this terminal cannot move its cursor (see TERM)", remedy);

    terminal->has_mouse_ = !capability("kmous").empty();
    const std::string leave_mouse(terminal->has_mouse_ ? mouse_off : "");
    terminal->last_resort_.emplace(
        STDOUT_FILENO, modes, leave_mouse + capability("sgr0") + capability("cnorm") + capability("rmcup"));
    terminal->set_up_colours();
    ::cbreak();
    ::noecho();
    ::nonl();
    ::typeahead(-1);
    ::leaveok(stdscr, true);
    ::curs_set(0);
    ::def_prog_mode();
    terminal->take();
    return terminal;
}

Terminal::~Terminal() {
    if (screen_ == nullptr) return;
    release();
    ::delscreen(screen_);
}

int Terminal::input() const {
    return own_input_ ? own_input_.get() : STDIN_FILENO;
}

bool Terminal::in_foreground() const {
    const pid_t group = ::tcgetpgrp(input());
    return group < 0 || group == ::getpgrp();
}

void Terminal::set_up_colours() {
    if (colour_is_declined() || !::has_colors() || ::start_color() != OK || ::use_default_colors() != OK)
        return;
    // With direct colour, numbers beyond the first eight are RGB values and not places in a palette.
    colour_count_ = COLORS > 256 ? 8 : COLORS;
    for (int number = 1; number < ink_count; ++number) {
        const auto ink = static_cast<Ink>(number);
        const auto look = appearance_of(ink, colour_count_);
        ::init_pair(pair_of(ink), static_cast<short>(look.foreground), static_cast<short>(look.background));
    }
}

void Terminal::release() {
    if (!std::exchange(taken_, false)) return;
    if (has_mouse_) std::ignore = write_all(STDOUT_FILENO, mouse_off);
    ::endwin();
    // Keys and mouse reports that were not read would otherwise land on the shell's prompt.
    ::tcflush(input(), TCIFLUSH);
}

void Terminal::take() {
    taken_ = true;
    ::reset_prog_mode();
    winsize window{};
    if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 0 && window.ws_col > 0) {
        ::resize_term(window.ws_row, window.ws_col);
    }
    size_ = {::getmaxx(stdscr), ::getmaxy(stdscr)};
    if (has_mouse_) std::ignore = write_all(STDOUT_FILENO, mouse_on);
    ::clearok(curscr, true);
    shown_.clear();
}

void Terminal::draw_line(int y, const Line& line) const {
    ::wmove(stdscr, y, 0);
    for (const auto& span : line.spans()) {
        const short pair = colour_count_ > 0 ? pair_of(span.style.ink) : pair_of(Ink::plain);
        ::wattr_set(stdscr, attributes_of(span.style, colour_count_), pair, nullptr);
        ::waddstr(stdscr, unicode_ ? span.text.c_str() : as_ascii(span.text).c_str());
    }
}

void Terminal::draw(Grid grid) {
    if (!taken_ || grid == shown_) return;
    for (std::size_t y = 0; y < grid.size(); ++y) {
        if (y >= shown_.size() || grid[y] != shown_[y]) draw_line(static_cast<int>(y), grid[y]);
    }
    ::wrefresh(stdscr);
    shown_ = std::move(grid);
}

}  // namespace ranktop::tui
