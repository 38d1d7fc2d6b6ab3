#include "view/tui/job_picker.hpp"

#include "view/tui/job_menu.hpp"
#include "view/tui/terminal/console.hpp"

namespace ranktop::tui {

Result<std::optional<std::size_t>> pick_job(EventLoop& loop, std::span<const Job> jobs) {
    if (jobs.empty()) return std::nullopt;
    RANKTOP_LET(terminal, Terminal::open());
    JobMenu menu(jobs, terminal->unicode(), terminal->size().width);
    Console console(
        loop, std::move(terminal),
        {.press = [&](Key key) { menu.press(key); }, .draw = [&](Size size) { return menu.draw(size); }});
    console.redraw();
    loop.run_until([&] { return menu.done() || console.closed(); });
    return menu.choice();
}

}  // namespace ranktop::tui
