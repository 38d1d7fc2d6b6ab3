#include "view/tui/job_menu.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "view/text/jobs_text.hpp"
#include "view/text/phrases.hpp"
#include "view/tui/boxes.hpp"
#include "view/tui/common_keys.hpp"
#include "view/tui/footer.hpp"
#include "view/tui/header.hpp"

namespace ranktop::tui {
namespace {

Column help_column() {
    Column page{.title = Line("help", {Ink::accent, true})};
    const auto add = [&](std::string_view key, std::string_view meaning) {
        page.rows.push_back(
            {.id = {.kind = RowKind::text}, .text = Line(key, {Ink::accent, true}).pad_to(12).add(meaning)});
    };
    for (const auto& binding : common_bindings()) {
        if (!binding.meaning.empty()) add(binding.label, binding.meaning);
    }
    add("Enter", "open the selected job (also a click)");
    return page;
}

}  // namespace

JobMenu::JobMenu(std::span<const Job> jobs, bool unicode, int width)
    : glyphs_(&glyphs_for(unicode)), lines_(jobs_table(jobs, width - box_margin, *glyphs_)) {
    column_.subtitle = lines_.front();
    lines_.erase(lines_.begin());
    for (std::size_t job = 0; job < jobs.size(); ++job)
        searched_.push_back(lower_case(lines_[job].text() + ' ' + jobs[job].command));
    narrow("");
}

void JobMenu::narrow(std::string_view words) {
    const auto wanted = lower_case(trim(words));
    is_narrowed_ = !wanted.empty();
    shown_.clear();
    column_.rows.clear();
    for (std::size_t job = 0; job < lines_.size(); ++job) {
        if (!searched_[job].contains(wanted)) continue;
        shown_.push_back(job);
        column_.rows.push_back({.id = {.kind = RowKind::text}, .text = lines_[job]});
    }
    const auto share = is_narrowed_ ? std::to_string(shown_.size()) + " of " : "";
    column_.title = Line(share + amount(lines_.size(), "job"), {Ink::accent, true});
    selected_ = 0;
}

void JobMenu::move(int distance) {
    selected_ = std::clamp(selected_ + distance, 0, std::max(static_cast<int>(shown_.size()) - 1, 0));
}

void JobMenu::choose(int index) {
    if (std::cmp_greater_equal(index, shown_.size())) return;
    choice_ = shown_[index];
    done_ = true;
}

void JobMenu::press(Key key) {
    if (done_) return;
    const auto action = common_action_of(key.code);
    if (shows_help_) {
        shows_help_ = false;
        done_ = action == Action::quit;
    } else if (key.code == keys::wheel_up || key.code == keys::wheel_down) {
        move(key.code == keys::wheel_up ? -1 : 1);
    } else if (key.code == keys::click) {
        if (layout_.rows.contains(key.y)) choose(scroll_ + key.y - layout_.rows.top);
    } else if (prompt_) {
        type(key.code);
    } else if (key.code == keys::enter) {
        choose(selected_);
    } else if (action) {
        act(*action);
    }
}

void JobMenu::act(Action action) {
    if (const auto distance = distance_of(action, layout_.rows.height)) move(*distance);
    shows_help_ = action == Action::help;
    done_ = action == Action::quit || (action == Action::cancel && !is_narrowed_);
    if (action == Action::search) prompt_.emplace();
    if (action == Action::search || action == Action::cancel) narrow("");
}

void JobMenu::type(char32_t code) {
    prompt_->edit(code);
    narrow(code == keys::escape ? "" : prompt_->text);
    if (code == keys::enter || code == keys::escape) prompt_.reset();
}

Line JobMenu::key_bar(int width) const {
    if (prompt_) return prompt_->line(width, *glyphs_);
    Line bar(" ");
    if (shows_help_) return bar.add(key_hint("Esc", "back")).add(key_hint("q", "quit"));
    bar.add(key_hint(std::string(glyphs_->up).append(glyphs_->down), "select"))
        .add(key_hint("Enter", "open"));
    return bar.add(key_hint("/", "search")).add(key_hint("?", "help")).add(key_hint("q", "quit"));
}

Grid JobMenu::draw(Size size) {
    layout_ = compute_layout(size, {.map = false, .source = false});
    scroll_ = std::min(std::max(scroll_, selected_ + 1 - layout_.rows.height), selected_);
    Grid grid(size.height);
    put(grid, layout_.title, title_line("Which job?", {}, size.width, *glyphs_));
    put(grid, layout_.facts, Line(" Next time, 'ranktop JOB' goes straight to one.", {Ink::muted}));
    if (shows_help_) {
        append_box(grid, layout_, size.width, help_column(), {}, *glyphs_);
    } else {
        const auto* cursor = shown_.empty() ? nullptr : &column_.rows[selected_];
        append_box(grid, layout_, size.width, column_,
                   {.scroll = scroll_, .selected = true, .cursor = cursor}, *glyphs_);
    }
    put(grid, layout_.keys, key_bar(size.width));
    for (auto& line : grid) line = fitted(line, size.width, *glyphs_);
    return grid;
}

}  // namespace ranktop::tui
