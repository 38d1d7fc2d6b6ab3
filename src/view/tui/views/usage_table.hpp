#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/resources/history.hpp"
#include "view/tui/layout.hpp"
#include "view/tui/scene.hpp"
#include "view/tui/views/usage_columns.hpp"

namespace ranktop::tui {

/// What each rank uses, a row for each, sorted by any column. Only rows in sight are ever drawn. The selected
/// rank is the caller's to keep, as it is that of the other views too.
class UsageTable {
public:
    /// Snapshots must come in order of time, until `forget`. They show with the next `present`.
    void add(const Snapshot& snapshot);
    void forget();

    /// Sorts the scene's ranks. The scene must last until the next call, and `room` is that inside the box.
    void present(const Scene& scene, Size room);

    /// By the column that is so many to the right, figures from the largest down.
    void sort_by_neighbour(int distance);
    void reverse();
    /// Sorts by the column at `x`, or the other way if it does so already.
    void click_heading(int x);

    /// Scrolls as little as brings the rank in sight.
    void reveal(int rank);
    void scroll(int distance);

    /// These need a scene with ranks. `rank_below` stops at either end.
    [[nodiscard]] int first_rank() const { return rank_at(0); }
    [[nodiscard]] int rank_below(int rank, int distance) const;
    /// For a row of the box, counting the heading as 0.
    [[nodiscard]] std::optional<int> rank_in_row(int row) const;
    /// The next one down, going round, that is an outlier, grows, or is named by the verdict.
    [[nodiscard]] std::optional<int> next_marked(int rank) const;
    [[nodiscard]] int rows_in_sight() const;

    /// The box, and below it what there is to say of the selected rank.
    void draw(Grid& grid, const Layout& layout, int selected, const Glyphs& glyphs) const;

private:
    /// How many ranks are.
    struct Marked {
        std::size_t outliers = 0;
        std::size_t growing = 0;
    };

    void sort_by(const UsageColumn& column);
    void arrange();

    [[nodiscard]] int pinned_rows() const;
    [[nodiscard]] int rank_at(std::size_t place) const { return order_[place]->number; }
    [[nodiscard]] std::size_t place_of(int rank) const;

    [[nodiscard]] Line heading_line(const Glyphs& glyphs) const;
    [[nodiscard]] Line total_line(const Glyphs& glyphs) const;
    [[nodiscard]] Line rank_line(const Rank& rank, const Glyphs& glyphs) const;
    [[nodiscard]] Line badge(const Glyphs& glyphs) const;
    [[nodiscard]] Line remarks(const Rank& rank, const Glyphs& glyphs) const;

    ResourceHistory history_;
    Marked marked_;
    const Scene* scene_ = nullptr;
    Size room_;
    std::vector<UsageColumn> all_columns_, columns_;
    std::vector<const Rank*> order_;
    UsageColumn sorted_;
    bool descending_ = false;
    int scroll_ = 0;
};

// The history is null for a rank that was never measured.

/// Without a history there is still the memory of the rank's own process, as in mpiptop's recordings.
std::optional<double> latest_figure(const Rank& rank, const RankHistory* history, Metric metric);

}  // namespace ranktop::tui
