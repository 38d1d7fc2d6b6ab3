#include "view/tui/screen.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/resources/gpu_use.hpp"
#include "base/breath.hpp"
#include "model/packed_ranks.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/group_rows.hpp"
#include "view/tui/boxes.hpp"
#include "view/tui/header.hpp"
#include "view/tui/pages.hpp"

namespace ranktop::tui {
namespace {

/// A culprit, or else the first odd group if it is in sight beside the largest, or else the largest.
int opening_rank(const Scene& scene, int columns) {
    const auto& culprits = scene.blame.ranks();
    if (!culprits.empty() && scene.index_of(culprits.first())) return culprits.first();
    const std::span groups(scene.groups);
    if (groups.empty()) return 0;
    const auto in_sight = groups.first(std::min<std::size_t>(groups.size(), columns));
    const auto odd = std::ranges::find_if(in_sight, &Group::odd);
    return (odd == in_sight.end() ? groups.front() : *odd).ranks.first();
}

}  // namespace

Screen::Screen(Settings settings, Size size)
    : settings_(std::move(settings)),
      size_(size),
      as_asked_(settings_.timeline ? AsAsked::Gaps::possible : AsAsked::Gaps::none) {
    arrange();
}

void Screen::show(std::shared_ptr<const Snapshot> snapshot, std::vector<Error> problems) {
    problems_ = std::move(problems);
    refreshing_ = false;
    if (mode() == Mode::review || snapshot->ended || snapshot->ranks.size() < many_ranks) {
        read_ = std::move(snapshot);
        return make_scene();
    }
    // Making a scene takes too long for a key, so one that asks for more or less waits for the next look.
    read_.reset();
    auto scene = scene_of(snapshot);
    prepare(*scene);
    std::swap(scene_, scene);
    arrange();
    if (!scene) return;
    scene->groups.clear();
    // The scene's snapshot was made for it alone.
    for (auto& ranks = const_cast<Snapshot&>(*scene->snapshot).ranks; !ranks.empty(); ranks.pop_back())
        breathe();
}

void Screen::make_scene() {
    const Breathing held({});
    if (read_) {
        scene_.reset();  // That of a large job takes megabytes.
        scene_ = scene_of(read_);
    }
    arrange();
}

std::unique_ptr<Scene> Screen::scene_of(const std::shared_ptr<const Snapshot>& read) {
    auto shown = as_asked_.next(read, Extras(extras()));
    std::ranges::copy(problems_, std::back_inserter(shown->problems));
    if (view_ == usage_view_index)
        std::ranges::move(gpu_problems_of(*shown), std::back_inserter(shown->problems));
    return std::make_unique<Scene>(std::move(shown));
}

/// Writes the rows of the large groups once, which leaves in their memos all that takes a pass over ranks.
void Screen::prepare(const Scene& scene) const {
    constexpr std::size_t fewest_members = 200;
    const auto options = row_options(scene);
    std::ignore = scene.facts(glyphs());
    for (const auto& group : scene.groups) {
        if (group.members.size() < fewest_members) continue;
        std::vector<Row> rows;
        RowWriter writer(rows, *scene.snapshot, options);
        add_group_rows(writer, group, {});
        group_facts(group, glyphs());
    }
    if (options.variables != Variables::none && view_ == tree_view_index && !scene.groups.empty())
        std::ignore = make_tree_view(scene, {})->column(0, options);
}

RowOptions Screen::row_options(const Scene& scene) const {
    return {.glyphs = &glyphs(),
            .threads = settings_.threads,
            .details = settings_.details,
            .tasks = extras().tasks && scene.snapshot->extras.tasks,
            .variables = shows_variables(scene) ? Variables::brief : Variables::none,
            .width = layout_.text_width(),
            .folding = folded_ ? Folding::repeats_and_libraries : Folding::none};
}

void Screen::set_judgement(Judgement judgement) {
    if (!settings_.verdict) judgement = {};
    const bool is_new = judgement.verdict != judgement_.verdict;
    judgement_ = std::move(judgement);
    if (is_new) arrange();
}

void Screen::resize(Size size) {
    if (size == size_) return;
    size_ = size;
    arrange();
}

Screen::Wishes Screen::wishes() const {
    Wishes wishes{extras(), settings_.verdict, recording_, settings_.timeline ? timeline().position() : 0};
    wishes.extras.usage = view_ == usage_view_index;
    return wishes;
}

void Screen::arrange() {
    const Breathing held({});
    if (settings_.timeline) settings_.timeline->resize(size_.width);
    if (!scene_) {
        layout_ = compute_layout(size_, {});
        arrange_page();
        return;
    }
    scene_->blame = verdict() != nullptr ? Blame(*verdict()) : Blame();
    const auto& kind = view_kinds.at(view_);
    auto view = kind.make(*scene_, chosen_);
    const auto problems = problem_lines(*scene_->snapshot, size_.width, size_.height, glyphs());
    layout_ = compute_layout(size_, {.columns = shows_usage() ? 1 : view->column_count(),
                                     .problem_lines = static_cast<int>(problems.size()),
                                     .side_by_side = kind.side_by_side,
                                     .subtitle = kind.subtitles,
                                     .banner_lines = static_cast<int>(banner({}).size()),
                                     .timeline = mode() == Mode::review});
    browser_.present(std::move(view), row_options(*scene_), {layout_.columns, layout_.rows.height},
                     opening_rank(*scene_, layout_.columns));
    if (shows_usage()) usage_.present(*scene_, {layout_.text_width(), layout_.rows.height});
    arrange_page();
}

// Strings go out of sight with the key, and do not wait for a snapshot without them.
bool Screen::shows_variables(const Scene& scene) const {
    return extras().locals && (extras().strings || !scene.snapshot->extras.strings);
}

bool Screen::shows_usage() const {
    return view_ == usage_view_index && scene_ && !scene_->groups.empty();
}

bool Screen::lacks_extras() const {
    const auto& held = scene_->snapshot->extras;
    return held.native != extras().native || held.locals != extras().locals ||
           held.strings != extras().strings || held.tasks != extras().tasks;
}

void Screen::arrange_page() {
    // The page of the verdict has the banner's words, and moves with the timeline.
    page_layout_ = compute_layout(size_, {.subtitle = false,
                                          .map = false,
                                          .source = false,
                                          .timeline = mode() == Mode::review && page_ != Page::help});
    const int width = page_layout_.text_width();
    switch (page_) {
        case Page::none: page_column_ = {}; break;
        case Page::help: page_column_ = help_page(mode(), width, glyphs()); break;
        case Page::why: page_column_ = why_page(verdict(), why_no_verdict(), width, glyphs()); break;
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
    } else if (shows_usage()) {
        usage_.draw(grid, layout_, browser_.rank(), glyphs());
    } else {
        draw_columns(grid);
    }
    if (settings_.timeline) put(grid, layout.timeline, timeline().lines(layout.timeline.height, glyphs()));
    put(grid, layout.keys, bottom_line());
    for (auto& line : grid) {
        if (line.width() != size_.width) line = fitted(line, size_.width, glyphs());
    }
    return grid;
}

std::optional<Duration> Screen::lifetime(WallClock::time_point now) const {
    if (!scene_ || mode() == Mode::review) return std::nullopt;
    return age_line_lifetime(now - scene_->snapshot->taken_at);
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
    if (recording_) active.push_back(Action::toggle_recording);
    if (!folded_) active.push_back(Action::toggle_folding);
    if (!search_.empty()) active.push_back(Action::search);
    if (!chosen_.empty() && view_ == ranks_view_index) active.push_back(Action::choose_ranks);
    return key_bar(mode(), view_, active, size_.width);
}

Line Screen::bottom_line() const {
    if (prompt_) return prompt_->line(size_.width, glyphs());
    if (!notice_.empty()) return Line(" ").add(notice_, {Ink::odd});
    if (page_ == Page::none) return make_key_bar().line;
    const auto arrows = std::string(glyphs().up).append(glyphs().down);
    return Line(" ").add(key_hint("Esc", "back")).add(key_hint(arrows, "scroll")).add(key_hint("q", "quit"));
}

}  // namespace ranktop::tui
