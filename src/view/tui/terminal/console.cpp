#include "view/tui/terminal/console.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace ranktop::tui {
namespace {

/// How long the rest of an escape sequence may lag behind its start.
constexpr std::chrono::milliseconds escape_delay{40};
constexpr std::chrono::milliseconds foreground_check{250};

}  // namespace

Console::Console(EventLoop& loop, std::unique_ptr<Terminal> terminal, Client client)
    : loop_(&loop), terminal_(std::move(terminal)), client_(std::move(client)) {
    watch_keys();
    signals_.push_back(loop.on_signal(SIGWINCH, [this] { repaint(); }));
    signals_.push_back(loop.on_signal(SIGCONT, [this] { repaint(); }));
    signals_.push_back(loop.on_signal(SIGTSTP, [this] { suspend(); }));
}

void Console::attend() {
    pollfd input{.fd = terminal_->input(), .events = POLLIN};
    if (reads_keys_ && !closed_ && ::poll(&input, 1, 0) > 0) read_keys();
}

void Console::redraw() {
    if (!closed_) terminal_->draw(client_.draw(terminal_->size()));
}

void Console::watch_keys() {
    reads_keys_ = true;
    input_ = loop_->when_readable(terminal_->input(), [this] { attend(); });
}

void Console::repaint() {
    // Touching the terminal from the background would stop us again, even on the way out after `kill %1`.
    // No signal tells a running job that it has been brought to the foreground.
    if (!terminal_->in_foreground()) {
        reads_keys_ = false;
        input_ = loop_->at(Clock::now() + foreground_check, [this] { repaint(); });
        return;
    }
    watch_keys();
    terminal_->take();
    redraw();
}

void Console::read_keys() {
    std::array<char, 4096> bytes{};
    const auto count = ::read(terminal_->input(), bytes.data(), bytes.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
    if (count <= 0) {
        closed_ = true;
        input_.cancel();
        return;
    }
    decoder_.feed({bytes.data(), static_cast<std::size_t>(count)});
    while (const auto key = decoder_.next()) {
        if (key->code == keys::control('l')) {
            terminal_->take();
        } else {
            client_.press(*key);
        }
    }
    redraw();
    escape_timer_.cancel();
    if (!decoder_.waiting()) return;
    escape_timer_ = loop_->at(Clock::now() + escape_delay, [this] {
        if (const auto key = decoder_.give_up()) client_.press(*key);
        redraw();
    });
}

void Console::suspend() {
    terminal_->release();
    // The signal itself stops us, and not SIGSTOP: the kernel drops it when no shell is there to resume us.
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    std::raise(SIGTSTP);
    ::pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
    ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);
    repaint();
}

}  // namespace ranktop::tui
