#include "view/tui/live_screen.hpp"

#include "base/steady_wall_time.hpp"

namespace ranktop::tui {

Result<std::unique_ptr<LiveScreen>> LiveScreen::open(EventLoop& loop, Screen::Settings settings) {
    RANKTOP_LET(terminal, Terminal::open());
    settings.unicode = terminal->unicode();
    return std::unique_ptr<LiveScreen>(new LiveScreen(loop, std::move(terminal), std::move(settings)));
}

LiveScreen::LiveScreen(EventLoop& loop, std::unique_ptr<Terminal> terminal, Screen::Settings settings)
    : loop_(&loop),
      screen_(std::move(settings), terminal->size()),
      console_(loop, std::move(terminal),
               {.press = [this](Key key) { press(key); }, .draw = [this](Size size) { return draw(size); }}),
      breathing_([this] {
          console_.attend();
          if (quit_ || console_.closed()) loop_->stop();
      }) {
    loop.stop_when([this] { return quit_ || console_.closed(); });
}

LiveScreen::~LiveScreen() {
    loop_->stop_when({});
}

void LiveScreen::press(Key key) {
    const Breathing held({});
    const auto request = screen_.press(key);
    if (request == Screen::Request::quit) quit_ = true;
    if (request == Screen::Request::refresh) refresh_asked_ = true;
}

Grid LiveScreen::draw(Size size) {
    const Breathing held({});
    const auto now = steady_wall_time();
    if (const auto lifetime = screen_.lifetime(now))
        age_timer_ = loop_->at(Clock::now() + *lifetime, [this] { redraw(); });
    screen_.resize(size);
    return screen_.draw(now);
}

}  // namespace ranktop::tui
