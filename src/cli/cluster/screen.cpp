#include "cli/cluster/screen.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "cli/commands.hpp"
#include "model/cluster_units.hpp"
#include "view/cluster/screen.hpp"
#include "view/tui/terminal/console.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;
using Wish = cluster::Screen::Wish;

/// Holding the key down must not flood the controller.
constexpr auto least_pause_on_request = 2s;

/// The live screen stops its loop for good when the user leaves it, so it gets one of its own.
Result<int> show_ranks(const std::string& job, const Options& cluster_options) {
    RANKTOP_LET(step, slurm::JobStep::parse(job));
    Options options{.timeout = cluster_options.timeout};
    options.selection.slurm_job = step;

    // The signals are left pending, for the outer loop to end the program by.
    sigset_t endings;
    sigemptyset(&endings);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&endings, signal);
    const Fd pending(::signalfd(-1, &endings, SFD_CLOEXEC));
    EventLoop loop;
    const auto watch = loop.when_readable(pending.get(), [&] { loop.stop(); });
    return run_live(loop, options);
}

/// Serves the terminal until the user quits, or wants a job opened.
Wish attend(EventLoop& loop, std::unique_ptr<tui::Terminal> terminal, cluster::Screen& screen,
            slurm::Feed* feed) {
    auto wish = Wish::nothing;
    const auto press = [&, device = terminal.get()](tui::Key key) {
        if (wish != Wish::nothing) return;
        const auto asked = screen.press(key);
        if (asked == Wish::redraw) device->take();
        if (asked == Wish::refresh && feed != nullptr) feed->demand(least_pause_on_request);
        if (asked == Wish::quit || asked == Wish::open_job) wish = asked;
    };
    tui::Console console(loop, std::move(terminal), {.press = press, .draw = [&](tui::Size size) {
                                                         return screen.draw(size, cluster::wall_time());
                                                     }});
    bool changed = true;
    if (feed != nullptr) feed->on_change([&] { changed = true; });
    while (wish == Wish::nothing && !console.closed() && !loop.stopped()) {
        if (std::exchange(changed, false) && feed != nullptr) screen.show(feed->state());
        console.redraw();
        loop.run_until([&] { return changed || wish != Wish::nothing || console.closed(); },
                       Clock::now() + 1s);
    }
    if (feed != nullptr) feed->on_change({});
    return wish;
}

}  // namespace

Result<> run_cluster_screen(EventLoop& loop, const Options& options, const cluster::Settings& settings,
                            const cluster::FeedState& state, slurm::Feed* feed) {
    std::optional<cluster::Screen> screen;
    while (true) {
        auto terminal = tui::Terminal::open();
        if (!terminal) return fail(terminal.error().cause, "give --once for plain text");
        if (!screen) screen.emplace(settings, (*terminal)->unicode()).show(state);
        if (attend(loop, std::move(*terminal), *screen, feed) != Wish::open_job || feed == nullptr) return {};
        feed->step_aside();
        const auto job = screen->selected_job()->id;
        if (const auto shown = show_ranks(job, options); !shown) screen->tell(shown.error().text());
    }
}

}  // namespace ranktop::cli
