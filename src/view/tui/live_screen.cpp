#include "view/tui/live_screen.hpp"

#include "view/tui/console.hpp"
#include "view/tui/screen.hpp"

namespace ranktop::tui {

struct LiveScreen::Parts {
    Parts(EventLoop& event_loop, std::unique_ptr<Terminal> terminal, Options options)
        : loop(&event_loop),
          on_refresh_key(std::move(options.on_refresh_key)),
          screen({terminal->unicode(), options.threads, options.details, options.refresh, options.extras},
                 terminal->size()),
          console(
              event_loop, std::move(terminal),
              {.press = [this](Key key) { press(key); }, .draw = [this](Size size) { return draw(size); }}) {}

    void press(Key key) {
        const auto request = screen.press(key);
        if (request == Screen::Request::quit) quit = true;
        if (request == Screen::Request::refresh && on_refresh_key) on_refresh_key();
    }

    Grid draw(Size size) {
        const auto now = WallClock::now();
        if (const auto lifetime = screen.lifetime(now)) {
            age_timer = loop->at(Clock::now() + *lifetime, [this] { console.redraw(); });
        }
        screen.resize(size);
        return screen.draw(now);
    }

    EventLoop* loop;
    std::function<void()> on_refresh_key;
    Screen screen;
    Console console;
    EventLoop::Watch age_timer;
    bool quit = false;
};

Result<std::unique_ptr<LiveScreen>> LiveScreen::open(EventLoop& loop, Options options) {
    RANKTOP_LET(terminal, Terminal::open());
    auto parts = std::make_unique<Parts>(loop, std::move(terminal), std::move(options));
    parts->console.redraw();
    return std::unique_ptr<LiveScreen>(new LiveScreen(std::move(parts)));
}

LiveScreen::LiveScreen(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

LiveScreen::~LiveScreen() = default;

void LiveScreen::show(std::shared_ptr<const Snapshot> snapshot) {
    parts_->screen.show(std::move(snapshot));
    parts_->console.redraw();
}

void LiveScreen::set_status(std::string status) {
    parts_->screen.set_status(std::move(status));
    parts_->console.redraw();
}

Extras LiveScreen::extras() const {
    return parts_->screen.extras();
}

bool LiveScreen::quit_requested() const {
    return parts_->quit || parts_->console.closed();
}

}  // namespace ranktop::tui
