#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/event_loop.hpp"

namespace ranktop::cli {

/// Writes a result to standard output.
Result<> print(std::string_view text);

/// Writes an error and its remedy to standard error.
void report(const Error& error);

/// Whether a person can both see a screen and type.
bool has_terminal();

/// A line on the terminal that says what is taking long. It appears only after a moment, and is gone with
/// this.
class ProgressLine {
public:
    ProgressLine(EventLoop& loop, std::function<std::string()> describe);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

private:
    void draw();

    EventLoop& loop_;
    std::function<std::string()> describe_;
    std::size_t drawn_ = 0;
    EventLoop::Watch timer_;
};

}  // namespace ranktop::cli
