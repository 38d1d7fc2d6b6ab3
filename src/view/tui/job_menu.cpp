#include "view/tui/job_menu.hpp"

#include <algorithm>

#include "view/text/jobs_text.hpp"
#include "view/text/phrases.hpp"
#include "view/tui/boxes.hpp"
#include "view/tui/footer.hpp"
#include "view/tui/header.hpp"

namespace ranktop::tui {

JobMenu::JobMenu(std::span<const Job> jobs, bool unicode, int width) : glyphs_(&glyphs_for(unicode)) {
    const auto table = jobs_table(jobs, width - box_margin, *glyphs_);
    column_ = {.title = Line(amount(jobs.size(), "job"), {Ink::accent, true}), .subtitle = table.front()};
    for (const auto& line : std::span(table).subspan(1))
        column_.rows.push_back({.id = {.kind = RowKind::text}, .text = line});
}

void JobMenu::move(int distance) {
    selected_ = std::clamp(selected_ + distance, 0, static_cast<int>(column_.rows.size()) - 1);
}

void JobMenu::choose(int index) {
    if (std::cmp_greater_equal(index, column_.rows.size())) return;
    choice_ = index;
    done_ = true;
}

void JobMenu::press(Key key) {
    if (done_) return;
    if (key.code == keys::wheel_up || key.code == keys::wheel_down) move(key.code == keys::wheel_up ? -1 : 1);
    if (key.code == keys::click && layout_.rows.contains(key.y)) choose(scroll_ + key.y - layout_.rows.top);
    const auto action = action_of(key.code);
    if (!action) return;
    if (const auto distance = distance_of(*action, layout_.rows.height)) move(*distance);
    if (action == Action::open_fold) choose(selected_);
    if (action == Action::quit || action == Action::cancel) done_ = true;
}

Grid JobMenu::draw(Size size) {
    layout_ = compute_layout(size, {.map = false, .source = false});
    scroll_ = std::min(std::max(scroll_, selected_ + 1 - layout_.rows.height), selected_);
    Grid grid(size.height);
    put(grid, layout_.title, title_line("Which job?", {}, size.width, *glyphs_));
    put(grid, layout_.facts, Line(" Next time, --job ID goes straight to one.", {Ink::muted}));
    append_box(grid, layout_, size.width, column_,
               {.scroll = scroll_, .selected = true, .cursor = &column_.rows[selected_]}, *glyphs_);
    const auto arrows = std::string(glyphs_->up).append(glyphs_->down);
    put(grid, layout_.keys,
        Line(" ").add(key_hint(arrows, "select")).add(key_hint("Enter", "open")).add(key_hint("q", "quit")));
    for (auto& line : grid) line = fitted(line, size.width, *glyphs_);
    return grid;
}

}  // namespace ranktop::tui
