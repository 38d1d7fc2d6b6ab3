#include "view/tui/browser.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace ranktop::tui {
namespace {

constexpr int least_run_limit = 4;
constexpr int rows_for_details = 5;

int count(std::span<const Row> rows) {
    return static_cast<int>(rows.size());
}

/// The selectable row nearest to `index`, looking ahead first or behind first.
int nearest_selectable(std::span<const Row> rows, int index, bool ahead) {
    index = std::clamp(index, 0, std::max(0, count(rows) - 1));
    for (const int step : {ahead ? 1 : -1, ahead ? -1 : 1}) {
        for (int at = index; at >= 0 && at < count(rows); at += step) {
            if (rows[at].selectable()) return at;
        }
    }
    return index;
}

/// The row itself, or else the last one of its section that is no deeper, which is the fold that hides it.
std::optional<int> row_for(std::span<const Row> rows, RowId id) {
    std::optional<int> nearest;
    for (int at = 0; at < count(rows); ++at) {
        const auto& row = rows[at];
        if (row.id == id) return at;
        if (row.selectable() && row.id.section == id.section && row.id.depth <= id.depth) nearest = at;
    }
    return nearest;
}

int row_of_most_interest(std::span<const Row> rows, int rank) {
    auto found = std::ranges::find_if(rows, [&](const Row& row) { return row.rank == rank && row.focus; });
    if (found == rows.end()) found = std::ranges::find(rows, rank, &Row::rank);
    return nearest_selectable(rows, found == rows.end() ? 0 : static_cast<int>(found - rows.begin()), true);
}

}  // namespace

void Browser::present(std::unique_ptr<View> view, RowOptions options, Viewport viewport, int opening_rank) {
    view_ = std::move(view);
    options.opened = std::move(options_.opened);
    options_ = std::move(options);
    viewport_ = viewport;
    opening_rank_ = opening_rank;
    rebuild();
}

void Browser::rebuild() {
    columns_.clear();
    const auto total = view_->column_count();
    if (total == 0) return;
    const auto in_sight = std::min(total, static_cast<std::size_t>(viewport_.columns));
    const auto place = view_->place_of(rank());
    selected_column_ = place.column;
    first_column_ = std::min({first_column_, selected_column_, total - in_sight});
    if (selected_column_ >= first_column_ + in_sight) first_column_ = selected_column_ + 1 - in_sight;

    options_.run_limit = options_.folding == Folding::none ? unlimited : fitting_run_limit(in_sight);
    options_.selected = cursor_;
    make_columns(in_sight, place.rank);
    // Only now is it known which frame stands in for a cursor that is absent or gone.
    if (!variables_follow_selection()) {
        options_.selected = selected_row()->id;
        make_columns(in_sight, place.rank);
    }
    if (follows_cursor_) reveal_cursor();
}

void Browser::make_columns(std::size_t column_count, int rank) {
    columns_.clear();
    auto unselected = options_;
    unselected.selected.reset();
    for (auto index = first_column_; index < first_column_ + column_count; ++index) {
        columns_.push_back(view_->column(index, index == selected_column_ ? options_ : unselected));
    }
    const auto rows = selected_rows();
    selected_row_ = cursor_ ? row_for(rows, *cursor_).value_or(nearest_selectable(rows, selected_row_, false))
                            : row_of_most_interest(rows, rank);
}

bool Browser::variables_follow_selection() const {
    const auto* row = selected_row();
    if (options_.variables == Variables::none || row == nullptr) return true;
    const auto& shown = options_.selected;
    return shown && shown->section == row->id.section && shown->depth == row->id.depth;
}

/// One limit serves all columns, so that the frames they share stay level.
int Browser::fitting_run_limit(std::size_t column_count) const {
    const int room =
        viewport_.rows - (options_.details ? rows_for_details : 0) -
        (options_.threads || options_.tasks || options_.variables != Variables::none ? viewport_.rows / 3
                                                                                     : 0);
    RowOptions bare{
        .glyphs = options_.glyphs, .children = false, .width = options_.width, .folding = options_.folding};
    const auto fits = [&](int limit) {
        bare.run_limit = limit;
        return std::ranges::all_of(std::views::iota(first_column_, first_column_ + column_count),
                                   [&](auto index) {
                                       const auto rows = view_->column(index, bare).rows;
                                       return count(rows) <= room || std::ranges::none_of(rows, &Row::focus);
                                   });
    };
    if (room <= least_run_limit || !fits(least_run_limit)) return least_run_limit;
    if (fits(room)) return room;
    const auto limits = std::views::iota(least_run_limit + 1, room + 1);
    return *std::ranges::partition_point(limits, fits) - 1;
}

std::span<const Row> Browser::selected_rows() const {
    if (columns_.empty()) return {};
    return columns_[selected_column_ - first_column_].rows;
}

const Row* Browser::selected_row() const {
    const auto rows = selected_rows();
    return selected_row_ < count(rows) && rows[selected_row_].selectable() ? &rows[selected_row_] : nullptr;
}

int Browser::scroll_of(const Column& column) const {
    return std::clamp(scroll_, 0, std::max(0, count(column.rows) - viewport_.rows));
}

void Browser::reveal_cursor() {
    follows_cursor_ = true;
    const int margin = std::min(cursor_ ? 1 : 4, (viewport_.rows - 1) / 2);
    const int shown = scroll_of(columns_[selected_column_ - first_column_]);
    const int first = std::max(0, selected_row_ - margin);
    const int last = std::min(count(selected_rows()) - 1, selected_row_ + margin);
    if (first < shown) {
        scroll_ = first;
    } else if (last >= shown + viewport_.rows) {
        scroll_ = last + 1 - viewport_.rows;
    }
}

void Browser::select_row(int index) {
    selected_row_ = index;
    if (const auto* row = selected_row()) {
        cursor_ = row->id;
        if (!rank_ || view_->place_of(*rank_).rank != row->rank) rank_ = row->rank;
        if (!variables_follow_selection()) rebuild();
        reveal_cursor();
    }
}

void Browser::move_rows(int distance) {
    const int reach = count(selected_rows());
    select_row(nearest_selectable(selected_rows(), selected_row_ + std::clamp(distance, -reach, reach),
                                  distance > 0));
}

void Browser::move_columns(int distance) {
    if (view_->column_count() < 2) return;
    const auto last = static_cast<long>(view_->column_count()) - 1;
    rank_ = view_->rank_at(std::clamp(static_cast<long>(selected_column_) + distance, 0L, last));
    follows_cursor_ = true;
    rebuild();
}

void Browser::scroll(int distance) {
    int shown = 0;
    int most = 0;
    for (const auto& column : columns_) {
        shown = std::max(shown, scroll_of(column));
        most = std::max(most, count(column.rows) - viewport_.rows);
    }
    scroll_ = std::clamp(shown + distance, 0, most);
    follows_cursor_ = false;
}

void Browser::select_rank(int rank) {
    rank_ = rank;
    cursor_.reset();
    scroll_ = 0;
    follows_cursor_ = true;
    rebuild();
}

void Browser::click(int column, int row) {
    if (std::cmp_greater_equal(column, columns_.size())) return;
    const auto& rows = columns_[column].rows;
    const int index = row + scroll_of(columns_[column]);
    if (std::exchange(selected_column_, first_column_ + column) != first_column_ + column)
        options_.selected.reset();
    if (row < 0 || row >= viewport_.rows || index >= count(rows)) {
        if (view_->column_count() > 1) rank_ = view_->rank_at(selected_column_);
        rebuild();
        return;
    }
    const bool on_fold = rows[index].foldable();
    select_row(nearest_selectable(rows, index, false));
    if (on_fold) toggle_fold();
}

void Browser::toggle_fold() {
    const auto* row = selected_row();
    if (row == nullptr || !row->foldable()) return;
    cursor_ = row->id;
    if (options_.opened.erase(row->id) == 0) options_.opened.insert(row->id);
    rebuild();
}

void Browser::select_match(RowId id, int rank) {
    rank_ = rank;
    cursor_ = id;
    follows_cursor_ = true;
    rebuild();
    std::set<RowId> flipped;
    for (const auto* row = selected_row(); row != nullptr && row->foldable() && !row->frames.empty();
         row = selected_row()) {
        if (!flipped.insert(row->id).second) return;
        if (options_.opened.erase(row->id) == 0) options_.opened.insert(row->id);
        rebuild();
    }
}

bool Browser::find(const Search& search, bool backwards) {
    const auto total = view_->column_count();
    const int step = backwards ? -1 : 1;
    auto searched = options_;
    searched.partings = 0;  // They hold no match, and among thousands of groups they cost the most.
    if (searched.variables != Variables::none) {
        searched.variables = Variables::all;
        searched.folding = Folding::none;
        searched.run_limit = unlimited;
    }
    const auto cursor = selected_row() != nullptr ? selected_row()->id : RowId{};
    std::set<std::size_t> tried;
    // The selected column comes twice: first the rows past the cursor, and at last all of them.
    for (std::size_t turn = 0; total > 0 && turn <= total; ++turn) {
        const auto index = (selected_column_ + (backwards ? total - turn : turn)) % total;
        const auto likeness = turn == 0 ? std::nullopt : view_->likeness(index, searched);
        if (likeness && !tried.insert(*likeness).second) continue;
        const auto rows = view_->column(index, searched).rows;
        const int edge = backwards ? count(rows) - 1 : 0;
        const int start = turn == 0 ? row_for(rows, cursor).value_or(edge - step) + step : edge;
        for (int at = start; at >= 0 && at < count(rows); at += step) {
            if (const auto id = search.match_in(rows[at], backwards)) {
                select_match(*id, rows[at].rank);
                return true;
            }
        }
    }
    return false;
}

}  // namespace ranktop::tui
