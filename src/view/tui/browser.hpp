#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "view/tui/search.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {

/// The selection and the scrolling of a view. It remembers a rank and a row's identity, not positions, so
/// both stay put when the view is replaced by that of a newer snapshot.
class Browser {
public:
    struct Viewport {
        int columns = 1;
        int rows = 0;
    };

    /// `opening_rank` is selected for as long as the user has selected nothing. The browser supplies the
    /// `opened`, `selected` and `run_limit` of the options.
    void present(std::unique_ptr<View> view, RowOptions options, Viewport viewport, int opening_rank);

    void move_rows(int distance);
    void move_columns(int distance);

    /// Scrolls, and leaves the selection where it is.
    void scroll(int distance);

    /// Selects the rank, and its frame of most interest.
    void select_rank(int rank);

    /// Selects what is at a place in the viewport. A click on a fold opens or closes it.
    void click(int column, int row);
    void toggle_fold();
    void close_folds() { options_.opened.clear(); }

    /// Selects the next match, going round all columns and opening folds. False if there is none.
    bool find(const Search& search, bool backwards);

    [[nodiscard]] const View& view() const { return *view_; }
    [[nodiscard]] int rank() const { return rank_.value_or(opening_rank_); }

    /// Those in sight, from `first_column` on.
    [[nodiscard]] std::span<const Column> columns() const { return columns_; }
    [[nodiscard]] std::size_t first_column() const { return first_column_; }
    [[nodiscard]] std::size_t selected_column() const { return selected_column_; }

    /// Null when nothing can be selected.
    [[nodiscard]] const Row* selected_row() const;

    /// All columns scroll together, but each stops at its own end.
    [[nodiscard]] int scroll_of(const Column& column) const;

private:
    void rebuild();
    void make_columns(std::size_t column_count, int rank);
    [[nodiscard]] bool variables_follow_selection() const;
    [[nodiscard]] int fitting_run_limit(std::size_t column_count) const;
    [[nodiscard]] std::span<const Row> selected_rows() const;
    void select_row(int index);
    void select_match(RowId id, int rank);
    void reveal_cursor();

    std::unique_ptr<View> view_;
    RowOptions options_;
    Viewport viewport_;
    int opening_rank_ = 0;

    std::optional<int> rank_;
    std::optional<RowId> cursor_;  ///< Without one, the frame of most interest is selected.
    int scroll_ = 0;
    bool follows_cursor_ = true;
    std::size_t first_column_ = 0;

    std::vector<Column> columns_;
    std::size_t selected_column_ = 0;
    int selected_row_ = 0;
};

}  // namespace ranktop::tui
