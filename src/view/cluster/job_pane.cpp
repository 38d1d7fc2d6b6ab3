#include "view/cluster/job_pane.hpp"

#include <array>

#include "view/cluster/words.hpp"

namespace ranktop::cluster {

JobPane::JobPane(const Settings& settings)
    : settings_(settings),
      order_(settings.order),
      folding_{settings.unfolded},
      columns_(settings.columns),
      mode_(settings.mode) {
    using enum Column;
    if (columns_.empty()) {
        columns_ = {id, name, user, state, gpus, memory, used, left, start, where};
        spare_ = {memory, used, left, name};
    }
    for (const auto& filter : settings.choices) {
        if (std::ranges::count(choices_, filter.name) == 0) choices_.push_back(filter.name);
    }
    choice_ = static_cast<int>((std::ranges::find(choices_, settings.chosen) - choices_.begin()) %
                               std::ssize(choices_));
}

void JobPane::show(const Scene& scene) {
    scene_ = &scene;
    rebuild();
}

void JobPane::rebuild() {
    if (scene_ == nullptr) return;
    const std::array<const Filter*, 2> filters{choice_named(settings_, choices_[choice_]), &search_};
    rows_ = fold_arrays(scene_->select(filters, order_), folding_);
    if (selected_id_.empty() || !select(selected_id_)) move(0);
}

bool JobPane::select(std::string_view id) {
    const auto row = std::ranges::find_if(rows_, [&](const JobRow& candidate) {
        return std::ranges::any_of(candidate.jobs(), [&](const Job* job) { return job->id == id; });
    });
    if (row == rows_.end()) return false;
    cursor_.at = static_cast<int>(row - rows_.begin());
    note_selection();
    return true;
}

void JobPane::note_selection() {
    if (const auto* row = selected()) selected_id_ = row->job->id;
}

void JobPane::move(int distance) {
    cursor_.at = std::clamp(cursor_.at + distance, 0, std::max(static_cast<int>(rows_.size()) - 1, 0));
    if (distance != 0) note_selection();
}

const JobRow* JobPane::selected() const {
    return cursor_.at < std::ssize(rows_) ? &rows_[cursor_.at] : nullptr;
}

void JobPane::choose(int choice) {
    const auto count = static_cast<int>(choices_.size());
    choice_ = ((choice % count) + count) % count;
    cursor_ = {};
    rebuild();
}

void JobPane::search(Filter filter) {
    search_ = std::move(filter);
    cursor_ = {};
    rebuild();
}

void JobPane::sort(Order order) {
    order_ = order;
    cursor_ = {};
    selected_id_.clear();
    rebuild();
}

void JobPane::sort_by_next_column() {
    auto next = std::ranges::find(columns_, order_.column);
    next = next == columns_.end() ? columns_.begin() : next + 1;
    sort({next == columns_.end() ? std::nullopt : std::optional(*next)});
}

bool JobPane::shows(Column column) const {
    return std::ranges::count(columns_, column) > 0;
}

void JobPane::toggle(Column column) {
    if (!shows(column)) {
        columns_.insert(std::ranges::find_if(columns_, [&](Column other) { return other > column; }), column);
    } else if (columns_.size() > 1) {
        std::erase(columns_, column);
    }
    std::erase(spare_, column);
}

void JobPane::toggle_fold() {
    const auto* row = selected();
    if (row == nullptr || !row->foldable) return;
    note_selection();
    if (folding_.exceptions.erase(row->job->array_id) == 0) folding_.exceptions.insert(row->job->array_id);
    rebuild();
}

void JobPane::toggle_all_folds() {
    folding_ = {!folding_.unfolded};
    rebuild();
}

void JobPane::click(int x, int y) {
    if (y > 0) {
        move(cursor_.top + y - 1 - cursor_.at);
        return note_selection();
    }
    for (const auto& place : places_) {
        if (x >= place.start && x <= place.start + place.width)
            return sort({place.column, order_.column == place.column && !order_.reversed});
    }
}

tui::Grid JobPane::draw(tui::Size size, bool focused, Time now, const Glyphs& glyphs) {
    // The first rows are measured along with those in sight, so that scrolling seldom moves the columns.
    constexpr std::size_t rows_measured = 200;
    const int height = std::max(size.height - 1, 0);
    cursor_.confine(static_cast<int>(rows_.size()), height);
    const std::span<const JobRow> rows(rows_);
    const auto in_sight = rows.subspan(cursor_.top, std::min<std::size_t>(height, rows.size() - cursor_.top));
    auto columns = columns_;
    if (mode_ == Mode::cpu && !shows(Column::cpus)) std::ranges::replace(columns, Column::gpus, Column::cpus);
    const JobTable table(*scene_, {columns, spare_, size.width, raw_ids_, order_, now},
                         {in_sight, rows.first(std::min(rows_measured, rows.size()))}, glyphs);
    places_.assign(table.places().begin(), table.places().end());

    tui::Grid grid{table.headings()};
    for (const auto& row : in_sight) {
        const auto line = tui::fitted(table.line(row), size.width, glyphs);
        grid.push_back(focused && &row == selected() ? tui::inked(line, Ink::selected) : line);
    }
    const auto& cluster = *scene_->cluster;
    if (rows.empty())
        grid.emplace_back(!cluster.lists_jobs    ? "  these files list no jobs"
                          : cluster.jobs.empty() ? "  no jobs"
                                                 : "  no job passes the filter",
                          muted);
    grid.resize(size.height);
    return grid;
}

}  // namespace ranktop::cluster
