#pragma once

#include <csignal>

namespace ranktop {

/// Gives signals their usual effect back, for a call that may block while the loop that watches them cannot
/// run.
class UnblockedSignals {
public:
    UnblockedSignals() {
        sigset_t none;
        sigemptyset(&none);
        ::pthread_sigmask(SIG_SETMASK, &none, &blocked_);
    }
    UnblockedSignals(const UnblockedSignals&) = delete;
    UnblockedSignals& operator=(const UnblockedSignals&) = delete;
    ~UnblockedSignals() { ::pthread_sigmask(SIG_SETMASK, &blocked_, nullptr); }

private:
    sigset_t blocked_{};
};

}  // namespace ranktop
