#pragma once

#include <termios.h>

#include <csignal>
#include <string>
#include <vector>

namespace ranktop::tui {

/// While it lives, a signal that kills the program first restores the terminal. Signals that the program
/// handles, ignores or blocks are left to it. There can be one at a time.
class LastResort {
public:
    /// `farewell` is written to `descriptor`, which then gets `modes` back.
    LastResort(int descriptor, const termios& modes, std::string farewell);
    LastResort(const LastResort&) = delete;
    LastResort& operator=(const LastResort&) = delete;
    ~LastResort();

private:
    static void on_fatal_signal(int signal);

    int descriptor_;
    termios modes_;
    std::string farewell_;
    pid_t owner_;
    std::vector<int> caught_;
    std::vector<char> signal_stack_;  ///< The handler must also run when the usual stack has overflowed.
    stack_t earlier_stack_{};
};

}  // namespace ranktop::tui
