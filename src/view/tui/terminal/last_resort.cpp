#include "view/tui/terminal/last_resort.hpp"

#include <unistd.h>

#include <atomic>
#include <tuple>

namespace ranktop::tui {
namespace {

constexpr std::size_t signal_stack_size = 64 << 10;

std::atomic<const LastResort*> active = nullptr;

}  // namespace

LastResort::LastResort(int descriptor, const termios& modes, std::string farewell)
    : descriptor_(descriptor),
      modes_(modes),
      farewell_(std::move(farewell)),
      owner_(::getpid()),
      signal_stack_(signal_stack_size) {
    active = this;
    const stack_t stack{.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
    ::sigaltstack(&stack, &earlier_stack_);
    struct sigaction action{};
    action.sa_handler = on_fatal_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_ONSTACK);
    sigfillset(&action.sa_mask);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGUSR1,
                             SIGSEGV, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS}) {
        struct sigaction earlier{};
        ::sigaction(signal, nullptr, &earlier);
        if (earlier.sa_handler == SIG_DFL && ::sigaction(signal, &action, nullptr) == 0)
            caught_.push_back(signal);
    }
}

LastResort::~LastResort() {
    for (const int signal : caught_) {
        struct sigaction present{};
        ::sigaction(signal, nullptr, &present);
        if (present.sa_handler == on_fatal_signal) std::signal(signal, SIG_DFL);
    }
    ::sigaltstack(&earlier_stack_, nullptr);
    active = nullptr;
}

void LastResort::on_fatal_signal(int signal) {
    // A forked child has the handler until it execs, and the terminal is not its to restore.
    if (const auto* self = active.load(); self != nullptr && self->owner_ == ::getpid()) {
        std::ignore = ::write(self->descriptor_, self->farewell_.data(), self->farewell_.size());
        ::tcsetattr(self->descriptor_, TCSANOW, &self->modes_);
    }
    std::raise(signal);
}

}  // namespace ranktop::tui
