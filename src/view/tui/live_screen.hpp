#pragma once

#include <memory>
#include <utility>

#include "base/breath.hpp"
#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "view/tui/screen.hpp"
#include "view/tui/terminal/console.hpp"

namespace ranktop::tui {

/// A Screen on the terminal. It watches keys, resizes and Ctrl-Z on the loop, which must outlive it, and
/// stops the loop when the user leaves or the terminal goes away. Destroying it restores the terminal, and so
/// does a crash.
class LiveScreen {
public:
    /// The terminal decides on `settings.unicode`.
    static Result<std::unique_ptr<LiveScreen>> open(EventLoop& loop, Screen::Settings settings);

    LiveScreen(const LiveScreen&) = delete;
    LiveScreen& operator=(const LiveScreen&) = delete;
    ~LiveScreen();

    /// Changes to it show with the next `redraw` or key.
    [[nodiscard]] Screen& screen() { return screen_; }
    void redraw() { console_.redraw(); }

    /// Whether the user has asked for a refresh since the last `take_refresh`.
    [[nodiscard]] bool refresh_asked() const { return refresh_asked_; }
    bool take_refresh() { return std::exchange(refresh_asked_, false); }

private:
    LiveScreen(EventLoop& loop, std::unique_ptr<Terminal> terminal, Screen::Settings settings);

    void press(Key key);
    Grid draw(Size size);

    EventLoop* loop_;
    Screen screen_;
    Console console_;
    EventLoop::Watch age_timer_;
    bool refresh_asked_ = false;
    bool quit_ = false;
    Breathing breathing_;
};

}  // namespace ranktop::tui
