#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/event_loop.hpp"
#include "view/tui/terminal/key_decoder.hpp"
#include "view/tui/terminal/terminal.hpp"

namespace ranktop::tui {

/// Ties the terminal to the event loop: keys, resizes, Ctrl-Z and Ctrl-L.
class Console {
public:
    struct Client {
        std::function<void(Key)> press;
        std::function<Grid(Size)> draw;  ///< Called after each batch of keys, and after a resize.
    };

    /// The loop must outlive it.
    Console(EventLoop& loop, std::unique_ptr<Terminal> terminal, Client client);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;

    void redraw();
    /// Serves the keys that wait, for a program that cannot return to the loop just now.
    void attend();

    /// The terminal went away.
    [[nodiscard]] bool closed() const { return closed_; }

private:
    void watch_keys();
    void read_keys();
    void repaint();
    void suspend();

    EventLoop* loop_;
    std::unique_ptr<Terminal> terminal_;
    Client client_;
    KeyDecoder decoder_;
    bool closed_ = false;
    bool reads_keys_ = false;
    EventLoop::Watch input_;  ///< For keys, or for our return from the background.
    EventLoop::Watch escape_timer_;
    std::vector<EventLoop::Watch> signals_;
};

}  // namespace ranktop::tui
