#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

// Messages travel as marked lines of text. srun cuts lines over 1,000 bytes and mixes the pieces of its
// tasks, and login scripts print what they like on the same stream.
namespace ranktop::wire {

/// Starts each of our lines. After it comes `+` for a piece of a message, `.` for its last piece, or `!` for
/// a notice from the script that starts the agent.
inline constexpr std::string_view line_mark = "@rt";

std::string to_lines(std::string_view message);

/// Cuts a stream into lines. Of a line over 4,096 bytes, which cannot be ours, only the end is kept.
class LineSplitter {
public:
    void feed(std::string_view bytes, const std::function<void(std::string_view)>& on_line);

private:
    std::string partial_;
};

/// Puts one sender's messages together again.
class MessageJoiner {
public:
    /// Gives a message at its last line. Lines that are not pieces of one are ignored.
    Result<std::optional<std::string>> add(std::string_view line);

private:
    std::string partial_;
};

/// The text of a notice, if the line is one.
std::optional<std::string_view> notice_of(std::string_view line);

}  // namespace ranktop::wire
