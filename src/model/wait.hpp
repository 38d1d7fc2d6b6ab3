#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ranktop {

/// What the kernel knows of a thread that is not running.
struct Wait {
    enum class Kind {
        stopped,
        debugger,  ///< `pid` traces it.
        disk,      ///< On the file `subject`, if that is known.
        stdin_read,
        pipe_read,
        pipe_write,  ///< The pipe is full. `subject` is `stdout`, `stderr` or its path, if any of those.
        open,        ///< The file `subject`.
        file_read,   ///< A terminal or a device, `subject`.
        file_write,
        file_lock,    ///< On the file `subject`, held by `pid`.
        child,        ///< `pid`, or any.
        socket_read,  ///< From the peer `subject`.
        socket_write,
        connect,
        accept,  ///< At the address `subject`.
        sleep,   ///< For `seconds`, or with `seconds_left`.
        lock,    ///< A futex: a mutex, a condition or a semaphore.
        poll,    ///< For any of several descriptors.
        signal,
        call,  ///< Another system call, named by `subject`.
    };

    Kind kind = Kind::call;
    std::string subject;  ///< Untrusted.
    std::optional<int> pid;
    std::optional<double> seconds;       ///< How long it asked to sleep, where the kernel was told that.
    std::optional<double> seconds_left;  ///< Rounded up, where the kernel was told when to wake it.

    bool operator==(const Wait&) const = default;
};

/// The word that JSON uses.
std::string_view to_string(Wait::Kind kind);

/// In words: "waiting for a lock on /data/index, held by pid 4188".
std::string describe(const Wait& wait);

}  // namespace ranktop
