#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "base/clock.hpp"
#include "base/fd.hpp"

namespace ranktop {

/// One poll loop for descriptors, timers and signals. Single-threaded; callbacks may add and drop watches,
/// their own included.
class EventLoop {
public:
    using Callback = std::function<void()>;

    /// Keeps a callback registered until it is destroyed or assigned to. It must not outlive the loop.
    class [[nodiscard]] Watch {
    public:
        Watch() = default;
        Watch(EventLoop& loop, std::uint64_t id) : loop_(&loop), id_(id) {}
        Watch(Watch&& other) noexcept : loop_(std::exchange(other.loop_, nullptr)), id_(other.id_) {}
        Watch& operator=(Watch&& other) noexcept;
        Watch(const Watch&) = delete;
        Watch& operator=(const Watch&) = delete;
        ~Watch() { cancel(); }

        void cancel();

    private:
        EventLoop* loop_ = nullptr;
        std::uint64_t id_ = 0;
    };

    EventLoop() = default;
    EventLoop(const EventLoop&) = delete;
    EventLoop& operator=(const EventLoop&) = delete;

    /// Also called on end of file and on errors.
    Watch when_readable(int descriptor, Callback callback);
    Watch when_writable(int descriptor, Callback callback);

    /// Called once.
    Watch at(Deadline time, Callback callback);

    /// The signal is blocked, and so loses its default action, while it has a watch.
    Watch on_signal(int signal, Callback callback);

    /// Runs until `done` holds (true), or the deadline passes or `stop` is called (false).
    bool run_until(const std::function<bool()>& done, Deadline deadline = Deadline::max());

    /// Ends the present and every later `run_until`.
    void stop() { stopped_ = true; }
    /// Takes back a stop, for a last exchange on the way out.
    void resume() { stopped_ = false; }
    /// Stops the loop as soon as `condition` holds. An empty function withdraws it.
    void stop_when(std::function<bool()> condition) { stop_condition_ = std::move(condition); }
    [[nodiscard]] bool stopped() const { return stopped_; }

private:
    struct Entry {
        Callback callback;
        int descriptor = -1;
        short events = 0;
        int signal = 0;
        Deadline time = Deadline::max();
    };

    Watch add(Entry entry);
    void remove(std::uint64_t id);
    void update_signals();
    void dispatch_signals();
    void poll_once(Deadline deadline);
    void call(std::uint64_t id);

    std::map<std::uint64_t, Entry> entries_;
    std::uint64_t last_id_ = 0;
    Fd signals_;
    std::uint64_t blocked_signals_ = 0;
    std::function<bool()> stop_condition_;
    bool stopped_ = false;
};

}  // namespace ranktop
