#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "model/snapshot.hpp"

namespace ranktop::tui {

/// The live screen on the terminal. It watches keys, resizes and Ctrl-Z on the loop, which must outlive it.
/// Destroying it restores the terminal, and so does a crash.
class LiveScreen {
public:
    struct Options {
        bool threads = false;
        bool details = false;
        Duration refresh = std::chrono::seconds(1);  ///< How often snapshots are due.
        Extras extras;
        std::function<void()> on_refresh_key;
    };

    static Result<std::unique_ptr<LiveScreen>> open(EventLoop& loop, Options options);

    LiveScreen(const LiveScreen&) = delete;
    LiveScreen& operator=(const LiveScreen&) = delete;
    ~LiveScreen();

    void show(std::shared_ptr<const Snapshot> snapshot);

    /// Says what is going on, until the first snapshot.
    void set_status(std::string status);

    /// What the user wants the next snapshot to hold.
    [[nodiscard]] Extras extras() const;

    /// The user asked to leave, or the terminal went away.
    [[nodiscard]] bool quit_requested() const;

private:
    struct Parts;
    explicit LiveScreen(std::unique_ptr<Parts> parts);

    std::unique_ptr<Parts> parts_;
};

}  // namespace ranktop::tui
