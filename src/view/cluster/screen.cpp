#include "view/cluster/screen.hpp"

#include <array>

#include "view/cluster/pages.hpp"
#include "view/cluster/summary.hpp"
#include "view/cluster/words.hpp"
#include "view/tui/footer.hpp"

namespace ranktop::cluster {
namespace {

constexpr int least_width_side_by_side = 160;

Line tab(std::string_view name, bool chosen) {
    return Line(" " + std::string(name) + " ", chosen ? Style{Ink::selected} : muted);
}

}  // namespace

Screen::Screen(const Settings& settings, bool unicode)
    : settings_(settings),
      glyphs_(glyphs_for(unicode)),
      jobs_(settings),
      nodes_(settings, marks_for(unicode)),
      one_pane_(settings.density == Density::none) {}

void Screen::show(FeedState state) {
    const bool is_new = state.cluster != state_.cluster;
    state_ = std::move(state);
    if (!is_new || !state_.cluster) return;
    auto scene = std::make_unique<Scene>(state_.cluster, settings_);
    jobs_.show(*scene);
    nodes_.show(*scene);
    scene_ = std::move(scene);
}

const Job* Screen::selected_job() const {
    const auto* row = jobs_.selected();
    return row == nullptr ? nullptr : row->job;
}

bool Screen::has_live_ranks(const JobRow& row) const {
    return row.folded.empty() && row.job->phase == Phase::running && scene_->is_mine(*row.job) &&
           state_.role != FeedState::Role::files;
}

void Screen::add_button(Line& line, int y, const Line& label, std::function<Wish()> press) {
    buttons_.push_back({{line.width(), y, {label.width(), 1}}, std::move(press)});
    line.add(label);
}

Line Screen::title(int width, Time now) const {
    auto age = Line(state_.asking ? "asking Slurm  " : "", muted).add(age_line(state_, now)).add(" ");
    return tui::spread(
        Line(" ").add(scene_ ? headline(*scene_, glyphs_) : Line("cluster", {Ink::accent, true})), age, width,
        glyphs_);
}

std::vector<Line> Screen::alarms(int width, Time now) const {
    std::vector<Line> lines;
    if (const auto* error = state_.error()) lines = Line(" ").add(error->text(), {Ink::error}).wrap(width, 1);
    if (!scene_) return lines;
    for (const auto& banner : banners(*scene_, now)) lines.push_back(Line(" ").add(banner));
    return lines;
}

Line Screen::tabs(int y, int width) {
    constexpr std::array modes{"gpu", "memory", "cpu", "info"};
    constexpr int modes_width = 25;
    Line line;
    for (int choice = 0; choice < std::ssize(jobs_.choices()); ++choice) {
        // With many filters, those before the chosen one make way for it.
        if (choice + 4 < jobs_.choice()) continue;
        add_button(line, y, tab(jobs_.choices()[choice], choice == jobs_.choice()), [this, choice] {
            jobs_.choose(choice);
            return Wish::nothing;
        });
    }
    if (!search_.empty()) line.add("  /" + search_, {Ink::match});
    if (line.width() + modes_width > width) return line;
    line.pad_to(width - modes_width);
    for (std::size_t index = 0; index < modes.size(); ++index) {
        const auto mode = static_cast<Mode>(index);
        add_button(line, y, tab(modes.at(index), mode == nodes_.mode()), [this, mode] {
            set_mode(mode);
            return Wish::nothing;
        });
    }
    return line;
}

Line Screen::key_bar(int y, int width) {
    if (prompt_) {
        auto typed = Line(question_ == Question::search ? " search" : " room for", {Ink::accent, true})
                         .add(": ", muted);
        typed.add(prompt_->text).add(" ", {Ink::selected});
        const auto* advice = question_ == Question::search ? "words, user=, account=, partition=, state= "
                                                           : "such as gpu=8,type=a100,mem=200G ";
        const auto aside =
            prompt_->complaint.empty() ? Line(advice, muted) : Line(prompt_->complaint + " ", {Ink::error});
        return tui::spread(typed.cut_start(width * 2 / 3, glyphs_), aside, width, glyphs_);
    }
    struct Hint {
        char32_t code;
        std::string_view key, meaning;
    };
    static const std::vector<Hint> in_page{{tui::keys::escape, "Esc", "back"}, {U'q', "q", "quit"}};
    static const std::vector<Hint> in_panes{{U'?', "?", "help"},
                                            {U'q', "q", "quit"},
                                            {U'/', "/", "search"},
                                            {U'g', "g", "mode"},
                                            {U'r', "r", "room"},
                                            {U'u', "u", "totals"},
                                            {tui::keys::tab, "Tab", "pane"},
                                            {U'S', "S", "sort"},
                                            {U'p', "p", "priority"},
                                            {U't', "t", "account"},
                                            {U'c', "c", "columns"},
                                            {U'D', "D", "debug"},
                                            {U'i', "i", "info"},
                                            {U'b', "b", "raw ids"},
                                            {U'F', "F", "unfold"},
                                            {U'y', "y", "redraw"}};
    Line line(" ");
    for (const auto& hint : page_ == Page::none ? in_panes : in_page) {
        const auto label = tui::key_hint(hint.key, hint.meaning);
        if (line.width() + label.width() > width + 2) break;
        add_button(line, y, label, [this, code = hint.code] { return press({code}); });
    }
    return line.slice(0, width);
}

Line Screen::status_line(int width, Time now) const {
    if (!message_.empty()) return Line(" ").add(message_, {Ink::error});
    const auto* row = jobs_.selected();
    if (row == nullptr || page_ != Page::none) return Line().pad_to(width, glyphs_.horizontal, muted);
    return Line(" ").add(job_line(*row->job, has_live_ranks(*row), now, glyphs_));
}

std::vector<Line> Screen::page_lines(Time now) const {
    if (page_ == Page::help) return help_page();
    if (page_ == Page::debug) return debug_page(state_, now);
    now = present_of(state_, now);
    if (page_ == Page::totals) return totals_page(*scene_, now, glyphs_);
    if (page_ == Page::fit)
        return fit_lines(request_, fit_of(request_, *scene_->cluster, scene_->nodes), *scene_, now,
                         scene_->nodes.size());
    if (page_ == Page::columns) {
        std::vector<Line> lines;
        for (int index = 0; index < column_count; ++index) {
            const auto column = static_cast<Column>(index);
            lines.emplace_back(jobs_.shows(column) ? "[x] " : "[ ] ")
                .add(to_string(column), {index == page_cursor_.at ? Ink::selected : Ink::plain});
        }
        return lines;
    }
    for (const auto& use : scene_->nodes) {
        if (page_ == Page::node && use.node->name == page_subject_) return node_page(use, *scene_, now);
    }
    for (const auto& job : scene_->cluster->jobs) {
        if (page_ == Page::job && job.id == page_subject_) return job_page(job, *scene_, now);
    }
    return {Line(page_subject_ + " is no longer listed", muted)};
}

void Screen::draw_page(tui::Grid& grid, tui::Size size, Time now) {
    constexpr std::array titles{"",     "keys",   "debug", "job",
                                "node", "totals", "room",  "columns: space shows or hides"};
    constexpr int indent = 22;
    std::vector<Line> lines;
    for (const auto& line : page_lines(now))
        std::ranges::move(line.wrap(std::max(size.width - 2, 8), indent), std::back_inserter(lines));
    const int count = static_cast<int>(lines.size());
    const int height = size.height - 1;
    if (page_ == Page::columns) {
        page_cursor_.confine(count, height);
    } else {
        page_cursor_.at = page_cursor_.top = std::clamp(page_cursor_.at, 0, std::max(count - height, 0));
    }
    auto heading = Line(" ").add(titles.at(static_cast<std::size_t>(page_)), strong);
    if (page_cursor_.top > 0) heading.add(" ").add(glyphs_.up, muted);
    if (page_cursor_.top + height < count) heading.add(" ").add(glyphs_.down, muted);
    grid.push_back(std::move(heading));
    for (int index = page_cursor_.top; index < std::min(count, page_cursor_.top + height); ++index)
        grid.push_back(Line(" ").add(lines[index]));
}

void Screen::draw_panes(tui::Grid& grid, tui::Size size, Time now) {
    const int y = static_cast<int>(grid.size());
    const auto* row = jobs_.selected();
    const auto selected = row == nullptr || nodes_focused_ ? std::span<const Job* const>() : row->jobs();
    const auto prepare = [&](tui::Size room) { return nodes_.prepare(room, selected, now); };
    job_area_ = node_area_ = {};
    if (one_pane_ || size.height < 8) {
        (nodes_focused_ ? node_area_ : job_area_) =
            nodes_focused_ ? Area{1, y, {size.width - 1, size.height}} : Area{0, y, size};
        if (nodes_focused_) prepare(node_area_.size);
    } else if (size.width >= least_width_side_by_side) {
        const int width = std::clamp(size.width / 3, 60, 118);
        job_area_ = {0, y, {size.width - width - 2, size.height}};
        node_area_ = {size.width - width, y, {width, size.height}};
        prepare(node_area_.size);
    } else {
        const int most = size.height * 3 / 5;
        const int height = std::min(prepare({size.width - 1, most}), most);
        node_area_ = {1, y, {size.width - 1, height}};
        job_area_ = {0, y + height + 1, {size.width, size.height - height - 1}};
    }
    grid.resize(y + size.height);
    const auto paste = [&](const Area& area, const tui::Grid& pane) {
        for (int index = 0; index < std::ssize(pane); ++index) {
            auto& line = grid[area.y + index];
            if (!line.empty()) line.add(glyphs_.vertical, muted);
            line.pad_to(area.x).add(tui::fitted(pane[index], area.size.width, glyphs_));
        }
    };
    if (job_area_.size.height > 0)
        paste(job_area_, jobs_.draw(job_area_.size, !nodes_focused_, now, glyphs_));
    if (node_area_.size.height > 0) paste(node_area_, nodes_.draw(node_area_.size, nodes_focused_));
    if (job_area_.y > y) grid[job_area_.y - 1].pad_to(size.width, glyphs_.horizontal, muted);
}

tui::Grid Screen::draw(tui::Size size, Time now) {
    constexpr int footer_height = 2;
    const auto present = present_of(state_, now);
    buttons_.clear();
    tui::Grid grid{title(size.width, now)};
    for (auto& line : alarms(size.width, present)) {
        if (std::ssize(grid) <= size.height / 4) grid.push_back(std::move(line));
    }
    if (scene_ && page_ == Page::none) grid.push_back(tabs(static_cast<int>(grid.size()), size.width));
    const int top = static_cast<int>(grid.size());
    body_ = {0, top, {size.width, size.height - top - footer_height}};
    if (body_.size.height > 1 && size.width > 10) {
        if (page_ != Page::none) {
            draw_page(grid, body_.size, now);
        } else if (scene_) {
            draw_panes(grid, body_.size, present);
        } else {
            grid.emplace_back(state_.error() == nullptr
                                  ? " waiting for Slurm"
                                  : " There is no earlier snapshot to show. ranktop keeps trying.",
                              muted);
        }
    }
    if (size.height > footer_height) {
        grid.resize(size.height - footer_height);
        grid.push_back(status_line(size.width, present));
        grid.push_back(key_bar(size.height - 1, size.width));
    }
    grid.resize(size.height);
    for (auto& line : grid) line = tui::fitted(line, size.width, glyphs_);
    return grid;
}

}  // namespace ranktop::cluster
