#include "view/tui/terminal/terminal.hpp"

#include <langinfo.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/text/escapes.hpp"
#include "view/tui/terminal/paint.hpp"

namespace ranktop::tui {
namespace {

constexpr std::string_view mouse_on = "\x1b[?1000h\x1b[?1006h";
constexpr std::string_view mouse_off = "\x1b[?1006l\x1b[?1000l";
constexpr std::string_view whole_scroll_region = "\x1b[r";
constexpr std::string_view clear_screen = "\x1b[H\x1b[J";
constexpr std::string_view to_cleared_last_line = "\x1b[999;1H\x1b[K";

/// Sessions on clusters often name a UTF-8 locale that only the user's laptop has.
bool set_up_locale() {
    const auto is_utf8 = [] { return std::string_view(::nl_langinfo(CODESET)) == "UTF-8"; };
    std::setlocale(LC_CTYPE, "");
    for (const char* substitute : {"C.UTF-8", "en_US.UTF-8"}) {
        if (!is_utf8() && locale_names_utf8()) std::setlocale(LC_CTYPE, substitute);
    }
    return is_utf8();
}

/// Another program may have left the terminal non-blocking. One that is gone is noticed by the reader of
/// keys.
void send(std::string_view bytes) {
    while (!bytes.empty()) {
        const auto count = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else if (errno == EAGAIN) {
            pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
            ::poll(&output, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

void set_modes(const termios& modes) {
    while (::tcsetattr(STDOUT_FILENO, TCSADRAIN, &modes) != 0 && errno == EINTR) {
    }
}

/// Keys come one by one and unseen, while Ctrl-C and Ctrl-Z still send their signals.
termios for_single_keys(termios modes) {
    modes.c_lflag = (modes.c_lflag & ~(ICANON | ECHO | ECHONL)) | ISIG;
    modes.c_iflag &= ~ICRNL;
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    return modes;
}

Size window_size() {
    winsize window{};
    if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 0 && window.ws_col > 0)
        return {window.ws_col, window.ws_row};
    // A serial line has no size, nor has the terminal of `kubectl exec` at first.
    const auto environment = Environment::of_this_process();
    const auto number = [&](std::string_view name, int otherwise) {
        return std::clamp(parse_number<int>(environment.text(name)).value_or(otherwise), 1, 999);
    };
    return {number("COLUMNS", 80), number("LINES", 24)};
}

}  // namespace

Result<std::unique_ptr<Terminal>> Terminal::open() {
    const std::string remedy = "use 'ranktop once', which prints plain text";
    std::unique_ptr<Terminal> terminal(new Terminal);
    if (::tcgetattr(STDOUT_FILENO, &terminal->shell_modes_) != 0)
        return fail("standard output is not a terminal", remedy);
    if (::isatty(STDIN_FILENO) == 0) {
        auto own_input = Fd::open("/dev/tty");
        if (!own_input) return fail("there is no terminal to read keys from", remedy);
        terminal->own_input_ = std::move(*own_input);
    }
    terminal->type_ = find_terminal_type(Environment::of_this_process());
    if (!terminal->type_.takes_ansi) return fail("this terminal cannot move its cursor (see TERM)", remedy);
    if (colour_is_declined()) terminal->type_.colour_count = 0;
    terminal->unicode_ = set_up_locale();
    terminal->last_resort_.emplace(STDOUT_FILENO, terminal->shell_modes_, terminal->farewell());
    terminal->take();
    return terminal;
}

Terminal::~Terminal() {
    release();
}

int Terminal::input() const {
    return own_input_ ? own_input_.get() : STDIN_FILENO;
}

bool Terminal::in_foreground() const {
    const pid_t group = ::tcgetpgrp(input());
    return group < 0 || group == ::getpgrp();
}

std::string Terminal::farewell() const {
    return fmt::format("{}{}{}{}{}", type_.has_mouse ? mouse_off : "", escape_to_plain, to_cleared_last_line,
                       type_.show_cursor, type_.leave_screen);
}

void Terminal::release() {
    if (!std::exchange(taken_, false)) return;
    send(farewell());
    set_modes(shell_modes_);
    // Keys and mouse reports that were not read would otherwise land on the shell's prompt.
    ::tcflush(input(), TCIFLUSH);
}

void Terminal::take() {
    set_modes(for_single_keys(shell_modes_));
    // Entering again would overwrite the cursor's saved place on the shell's screen.
    if (!std::exchange(taken_, true)) send(type_.enter_screen);
    send(fmt::format("{}{}{}{}{}", type_.hide_cursor, type_.has_mouse ? mouse_on : "", escape_to_plain,
                     whole_scroll_region, clear_screen));
    size_ = window_size();
    shown_.clear();
}

void Terminal::draw(Grid grid) {
    if (!taken_) return;
    send(paint(shown_, grid,
               {.colour_count = type_.colour_count,
                .unicode = unicode_,
                .spares_last_cell = type_.scrolls_at_last_cell}));
    shown_ = std::move(grid);
}

}  // namespace ranktop::tui
