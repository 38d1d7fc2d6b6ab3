#include "base/event_loop.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <vector>

namespace ranktop {
namespace {

sigset_t signal_set(std::uint64_t bits) {
    sigset_t set;
    sigemptyset(&set);
    for (int signal = 1; signal < 64; ++signal) {
        if ((bits >> signal & 1) != 0) sigaddset(&set, signal);
    }
    return set;
}

}  // namespace

EventLoop::Watch& EventLoop::Watch::operator=(Watch&& other) noexcept {
    if (this != &other) {
        cancel();
        loop_ = std::exchange(other.loop_, nullptr);
        id_ = other.id_;
    }
    return *this;
}

void EventLoop::Watch::cancel() {
    if (loop_ != nullptr) std::exchange(loop_, nullptr)->remove(id_);
}

EventLoop::Watch EventLoop::when_readable(int descriptor, Callback callback) {
    return add({.callback = std::move(callback), .descriptor = descriptor, .events = POLLIN});
}

EventLoop::Watch EventLoop::when_writable(int descriptor, Callback callback) {
    return add({.callback = std::move(callback), .descriptor = descriptor, .events = POLLOUT});
}

EventLoop::Watch EventLoop::at(Deadline time, Callback callback) {
    return add({.callback = std::move(callback), .time = time});
}

EventLoop::Watch EventLoop::on_signal(int signal, Callback callback) {
    auto watch = add({.callback = std::move(callback), .signal = signal});
    update_signals();
    return watch;
}

bool EventLoop::run_until(const std::function<bool()>& done, Deadline deadline) {
    while (!done()) {
        if (stopped_ || Clock::now() >= deadline) return false;
        poll_once(deadline);
        if (stop_condition_ && stop_condition_()) stop();
    }
    return true;
}

EventLoop::Watch EventLoop::add(Entry entry) {
    entries_.emplace(++last_id_, std::move(entry));
    return {*this, last_id_};
}

void EventLoop::remove(std::uint64_t id) {
    const auto removed = entries_.extract(id);
    if (removed && removed.mapped().signal != 0) update_signals();
}

void EventLoop::update_signals() {
    std::uint64_t watched = 0;
    for (const auto& [id, entry] : entries_) {
        if (entry.signal != 0) watched |= std::uint64_t{1} << entry.signal;
    }
    const sigset_t wanted = signal_set(watched);
    const sigset_t released = signal_set(blocked_signals_ & ~watched);
    blocked_signals_ = watched;
    ::pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
    const int descriptor = ::signalfd(signals_.get(), &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    if (!signals_) signals_ = Fd(descriptor);
    ::pthread_sigmask(SIG_UNBLOCK, &released, nullptr);
}

void EventLoop::dispatch_signals() {
    signalfd_siginfo info{};
    while (::read(signals_.get(), &info, sizeof info) == sizeof info) {
        std::vector<std::uint64_t> ids;
        for (const auto& [id, entry] : entries_) {
            if (entry.signal == static_cast<int>(info.ssi_signo)) ids.push_back(id);
        }
        for (const auto id : ids) call(id);
    }
}

void EventLoop::poll_once(Deadline deadline) {
    std::vector<pollfd> polled;
    std::vector<std::uint64_t> polled_ids;
    std::vector<std::pair<Deadline, std::uint64_t>> timers;
    for (const auto& [id, entry] : entries_) {
        if (entry.descriptor >= 0) {
            polled.push_back({.fd = entry.descriptor, .events = entry.events});
            polled_ids.push_back(id);
        } else if (entry.time != Deadline::max()) {
            timers.emplace_back(entry.time, id);
            deadline = std::min(deadline, entry.time);
        }
    }
    polled.push_back({.fd = signals_.get(), .events = POLLIN});
    ::poll(polled.data(), polled.size(), milliseconds_until(deadline));

    // Input goes before timers: after a suspend, answers that wait in a pipe are not late.
    if (polled.back().revents != 0) dispatch_signals();
    for (std::size_t i = 0; i < polled_ids.size(); ++i) {
        if (polled[i].revents != 0) call(polled_ids[i]);
    }
    const auto now = Clock::now();
    for (const auto& [time, id] : timers) {
        if (time > now) continue;
        if (const auto due = entries_.extract(id)) due.mapped().callback();
    }
}

void EventLoop::call(std::uint64_t id) {
    const auto entry = entries_.find(id);
    if (entry == entries_.end()) return;
    const Callback callback = entry->second.callback;  // A copy, as it may drop its own watch.
    callback();
}

}  // namespace ranktop
