#pragma once

#include <optional>

#include "analysis/resources/figures.hpp"
#include "base/event_loop.hpp"
#include "view/text/text_style.hpp"

namespace ranktop::cli {

/// Live figures on standard error: a line with a bar that is drawn again and again, or for a log, whole lines
/// that get rarer.
class MonitorProgress {
public:
    enum class Form { none, bar, lines };

    MonitorProgress(EventLoop& loop, Form form, std::optional<Duration> length);
    MonitorProgress(const MonitorProgress&) = delete;
    MonitorProgress& operator=(const MonitorProgress&) = delete;
    ~MonitorProgress() { erase(); }

    void show(const Figures& total, Clock::time_point start);

    /// Makes room for other text. The bar comes back by itself.
    void erase();

private:
    void draw();

    EventLoop& loop_;
    Form form_;
    std::optional<Duration> length_;
    Clock::time_point start_;
    Figures total_;
    Duration next_line_{};
    bool is_drawn_ = false;
    EventLoop::Watch timer_;
};

}  // namespace ranktop::cli
