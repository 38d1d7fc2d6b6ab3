#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/resources/command_end.hpp"
#include "base/event_loop.hpp"

namespace ranktop::cli {

/// The command of `monitor -- CMD`. It has our terminal, streams and process group, as if the shell had
/// started it, and gets the signals that are sent to us. Nothing here ever ends it.
class MonitoredChild {
public:
    /// `loop` must be one that no signal stops.
    explicit MonitoredChild(EventLoop& loop);

    /// If `readable`, our agent may read its stacks where Yama would forbid that.
    Result<> start(const std::vector<std::string>& command, bool readable);

    [[nodiscard]] int pid() const { return pid_; }
    [[nodiscard]] Clock::time_point started() const { return started_; }

    /// Until `wait` it stays a zombie, whose counters can still be read.
    [[nodiscard]] bool is_running() const { return !ended_; }

    CommandEnd wait();

private:
    void take_signals();

    EventLoop& loop_;
    Fd signals_;
    EventLoop::Watch watch_;
    int pid_ = 0;
    Clock::time_point started_;
    std::optional<Clock::time_point> ended_;
};

}  // namespace ranktop::cli
