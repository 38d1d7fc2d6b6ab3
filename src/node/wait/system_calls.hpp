#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ranktop::wait {

/// What a blocking system call does, which says how to read its arguments.
enum class Action {
    read,  ///< From the descriptor in argument 0.
    write,
    use_file,  ///< Anything else on that descriptor.
    open,      ///< The path in argument 0.
    open_at,   ///< The path in argument 1.
    use_path,
    use_path_at,
    lock_file,
    accept,
    connect,
    wait_pid,
    wait_id,
    sleep,
    sleep_on_clock,
    select,  ///< With its timeout in microseconds.
    select_nanoseconds,
    poll,
    poll_many,
    futex,
    await_signal,
    resume,  ///< A timed wait that a stop has interrupted.
    other,
};

struct SystemCall {
    long number = 0;
    Action action = Action::other;
    std::string_view name;  ///< Empty for one that we do not know.
    std::array<std::uint64_t, 6> arguments{};
};

/// Parses a thread's `syscall` file. Nothing if it is running, or blocked outside any call.
std::optional<SystemCall> parse_system_call(std::string_view text);

}  // namespace ranktop::wait
