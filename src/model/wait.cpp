#include "model/wait.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

namespace ranktop {
namespace {

struct Wording {
    std::string_view name;
    std::string_view alone;
    std::string_view before_subject;
    std::string_view before_pid;
};

// In the order of Wait::Kind.
constexpr std::array<Wording, static_cast<std::size_t>(Wait::Kind::call) + 1> wordings{{
    {"stopped", "stopped by a signal"},
    {"debugger", "stopped by a debugger", "", ", pid "},
    {"disk", "in disk wait", "in disk wait on "},
    {"stdin", "reading stdin"},
    {"pipe_read", "reading an empty pipe", "reading an empty pipe, "},
    {"pipe_write", "writing to a full pipe", "writing to a full pipe, "},
    {"open", "blocked opening a file", "blocked opening "},
    {"file_read", "reading a file", "reading "},
    {"file_write", "writing to a file", "writing to "},
    {"file_lock", "waiting for a lock on a file", "waiting for a lock on ", ", held by pid "},
    {"child", "waiting for a child", "", ", pid "},
    {"socket_read", "waiting for a socket's peer to send", "waiting for data from the socket's peer "},
    {"socket_write", "waiting for a socket's peer to receive", "waiting to send to the socket's peer "},
    {"connect", "connecting a socket", "connecting to "},
    {"accept", "waiting for a connection", "waiting for a connection at "},
    {"sleep", "sleeping"},
    {"lock", "waiting on a lock or a condition", "", ", held by thread "},
    {"poll", "waiting for input on any of several descriptors"},
    {"signal", "waiting for a signal"},
    {"call", "in a system call", "in the system call "},
}};

std::string in_seconds(double seconds) {
    if (seconds < 1) return fmt::format("{:.3g} ms", seconds * 1000);
    return seconds < 100 ? fmt::format("{:.3g} s", seconds) : fmt::format("{:.0f} s", std::round(seconds));
}

}  // namespace

std::string_view to_string(Wait::Kind kind) {
    return wordings[static_cast<std::size_t>(kind)].name;
}

std::string describe(const Wait& wait) {
    const auto& wording = wordings[static_cast<std::size_t>(wait.kind)];
    const bool has_subject = !wait.subject.empty() && !wording.before_subject.empty();
    auto text = has_subject ? std::string(wording.before_subject) + wait.subject : std::string(wording.alone);
    if (wait.pid && !wording.before_pid.empty())
        text.append(wording.before_pid).append(std::to_string(*wait.pid));
    if (wait.seconds) return text + " for " + in_seconds(*wait.seconds);
    if (wait.seconds_left) return text + " for another " + in_seconds(*wait.seconds_left);
    return text;
}

}  // namespace ranktop
