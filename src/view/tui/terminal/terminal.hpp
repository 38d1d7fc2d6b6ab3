#pragma once

#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "view/tui/terminal/grid.hpp"
#include "view/tui/terminal/last_resort.hpp"
#include "view/tui/terminal/terminal_type.hpp"

namespace ranktop::tui {

/// Draws grids on standard output, on the alternate screen and with the mouse reporting.
/// Destroying it gives the terminal back as it was. There can be one at a time.
class Terminal {
public:
    static Result<std::unique_ptr<Terminal>> open();

    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal();

    /// Where keys are to be read.
    [[nodiscard]] int input() const;
    [[nodiscard]] bool unicode() const { return unicode_; }
    [[nodiscard]] Size size() const { return size_; }

    /// False while the shell has given the terminal to another job.
    [[nodiscard]] bool in_foreground() const;

    /// Sends only what changed, and nothing while the terminal is released.
    void draw(Grid grid);

    /// Gives the terminal back to the shell, until `take`.
    void release();

    /// Sets the terminal up again and asks its size. The next `draw` paints all of it.
    void take();

private:
    Terminal() = default;
    [[nodiscard]] std::string farewell() const;

    TerminalType type_;
    termios shell_modes_{};
    Fd own_input_;  ///< The controlling terminal, when standard input is something else.
    bool unicode_ = false;
    bool taken_ = false;
    Size size_;
    Grid shown_;
    std::optional<LastResort> last_resort_;
};

}  // namespace ranktop::tui
