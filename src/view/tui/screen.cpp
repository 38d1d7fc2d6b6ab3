#include "view/tui/screen.hpp"

#include <algorithm>

#include "view/text/phrases.hpp"
#include "view/tui/boxes.hpp"
#include "view/tui/header.hpp"
#include "view/tui/pages.hpp"
#include "view/tui/rank_map.hpp"

namespace ranktop::tui {
namespace {

/// The first odd group if it is in sight beside the largest, and otherwise the largest.
int opening_rank(std::span<const Group> groups, int columns) {
    if (groups.empty()) return 0;
    const auto in_sight = groups.first(std::min<std::size_t>(groups.size(), columns));
    const auto odd = std::ranges::find_if(in_sight, &Group::odd);
    return (odd == in_sight.end() ? groups.front() : *odd).ranks.first();
}

}  // namespace

Screen::Screen(Settings settings, Size size) : settings_(settings), size_(size) {
    arrange();
}

void Screen::show(std::shared_ptr<const Snapshot> snapshot) {
    scene_.reset();  // That of a large job takes megabytes.
    scene_ = std::make_unique<const Scene>(std::move(snapshot));
    refreshing_ = false;
    arrange();
}

void Screen::resize(Size size) {
    if (size == size_) return;
    size_ = size;
    arrange();
}

void Screen::arrange() {
    if (!scene_) {
        layout_ = compute_layout(size_, {});
        arrange_page();
        return;
    }
    const auto& kind = view_kinds.at(view_);
    auto view = kind.make(*scene_, chosen_);
    const auto problems = problem_lines(*scene_->snapshot, size_.width, size_.height, glyphs());
    layout_ = compute_layout(size_, {.columns = view->column_count(),
                                     .problem_lines = static_cast<int>(problems.size()),
                                     .side_by_side = kind.side_by_side,
                                     .subtitle = kind.subtitles});
    browser_.present(std::move(view),
                     {.glyphs = &glyphs(),
                      .threads = settings_.threads,
                      .details = settings_.details,
                      .tasks = extras().tasks && scene_->snapshot->extras.tasks,
                      .variables = shows_variables() ? Variables::brief : Variables::none,
                      .width = layout_.text_width(),
                      .folding = folded_ ? Folding::repeats_and_libraries : Folding::none},
                     {layout_.columns, layout_.rows.height}, opening_rank(scene_->groups, layout_.columns));
    arrange_page();
}

// Strings go out of sight with the key, and do not wait for a snapshot without them.
bool Screen::shows_variables() const {
    return extras().locals && (extras().strings || !scene_->snapshot->extras.strings);
}

void Screen::arrange_page() {
    page_layout_ = compute_layout(size_, {.subtitle = false, .map = false, .source = false});
    const int width = page_layout_.text_width();
    switch (page_) {
        case Page::none: page_column_ = {}; break;
        case Page::help: page_column_ = help_page(width, glyphs()); break;
        case Page::info:
            page_column_ = info_page(*scene_, browser_.rank(), browser_.selected_row(), width, glyphs());
            break;
    }
    scroll_page(0);
}

Grid Screen::draw(WallClock::time_point now) const {
    Grid grid(size_.height);
    const auto& layout = page_ == Page::none ? layout_ : page_layout_;
    draw_header(grid, layout, now);
    if (page_ != Page::none) {
        append_box(grid, layout, size_.width, page_column_, {.scroll = page_scroll_, .selected = true},
                   glyphs());
    } else if (browser_.columns().empty()) {
        draw_waiting(grid);
    } else {
        draw_columns(grid);
    }
    put(grid, layout.keys, bottom_line());
    for (auto& line : grid) {
        if (line.width() != size_.width) line = fitted(line, size_.width, glyphs());
    }
    return grid;
}

std::optional<Duration> Screen::lifetime(WallClock::time_point now) const {
    if (!scene_) return std::nullopt;
    return age_line_lifetime(now - scene_->snapshot->taken_at);
}

void Screen::draw_header(Grid& grid, const Layout& layout, WallClock::time_point now) const {
    if (!scene_) {
        put(grid, layout.title, title_line("", {}, size_.width, glyphs()));
        return;
    }
    const auto& snapshot = *scene_->snapshot;
    auto age = age_line(snapshot, now - snapshot.taken_at, settings_.refresh, glyphs());
    if ((refreshing_ || snapshot.extras != extras()) && !snapshot.ended)
        age = Line("refreshing", {Ink::accent}).add("  ").add(age);
    put(grid, layout.title, title_line(snapshot.job.command, age, size_.width, glyphs()));
    put(grid, layout.facts, Line(" ").add(job_facts(snapshot, scene_->groups, glyphs())));
    put(grid, layout.map, RankMap(*scene_, size_.width).line(scene_->group_of(browser_.rank()), glyphs()));
    put(grid, layout.problems, problem_lines(snapshot, size_.width, layout.problems.height, glyphs()));
}

void Screen::draw_columns(Grid& grid) const {
    const bool typing = prompt_ && prompt_->action == Action::search;
    const auto& wanted = typing ? prompt_->text : search_;
    const Search search(wanted, *scene_->snapshot);
    int place = 0;
    for (const auto& column : browser_.columns()) {
        const BoxState state{.scroll = browser_.scroll_of(column),
                             .selected = browser_.first_column() + place == browser_.selected_column(),
                             .cursor = browser_.selected_row(),
                             .search = wanted.empty() ? nullptr : &search};
        append_box(grid, layout_, layout_.column_width(place++), column, state, glyphs());
    }
    put(grid, layout_.hidden, hidden_columns_line(browser_, size_.width, glyphs()));
    put(grid, layout_.source,
        source_pane(browser_.selected_row(), {size_.width, layout_.source.height}, glyphs()));
}

void Screen::draw_waiting(Grid& grid) const {
    const auto* otherwise = scene_ ? "no ranks have been found yet" : "looking at the job";
    auto lines = Line(scene_ || status_.empty() ? otherwise : status_, {Ink::muted}).wrap(size_.width - 2);
    for (auto& line : lines) line = Line().pad_to((size_.width - line.width()) / 2).add(line);
    const int above = std::max(0, layout_.rows.height - static_cast<int>(lines.size())) / 2;
    put(grid, {layout_.rows.top + above, layout_.rows.height - above}, lines);
}

KeyBar Screen::make_key_bar() const {
    std::vector<Action> active;
    if (settings_.threads) active.push_back(Action::toggle_threads);
    if (settings_.details) active.push_back(Action::toggle_details);
    if (extras().native) active.push_back(Action::toggle_native);
    if (extras().locals) active.push_back(Action::toggle_variables);
    if (extras().tasks) active.push_back(Action::toggle_tasks);
    if (!folded_) active.push_back(Action::toggle_folding);
    if (!search_.empty()) active.push_back(Action::search);
    if (!chosen_.empty() && view_ == ranks_view_index) active.push_back(Action::choose_ranks);
    return key_bar(view_, active, size_.width);
}

Line Screen::bottom_line() const {
    if (prompt_) return prompt_->line(size_.width, glyphs());
    if (!notice_.empty()) return Line(" ").add(notice_, {Ink::odd});
    if (page_ == Page::none) return make_key_bar().line;
    const auto arrows = std::string(glyphs().up).append(glyphs().down);
    return Line(" ").add(key_hint("Esc", "back")).add(key_hint(arrows, "scroll")).add(key_hint("q", "quit"));
}

}  // namespace ranktop::tui
