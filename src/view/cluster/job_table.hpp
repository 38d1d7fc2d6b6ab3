#pragma once

#include <span>
#include <vector>

#include "view/cluster/scene.hpp"
#include "view/text/line.hpp"

namespace ranktop::cluster {

/// Lays out rows of jobs in columns.
class JobTable {
public:
    struct Options {
        std::vector<Column> columns;
        /// Columns that go, in this order, if there is no room.
        std::vector<Column> spare;
        int width = unlimited;
        bool raw_ids = false;
        Order order;
        Time now = 0;
    };

    struct Place {
        Column column;
        int start = 0;
        int width = 0;
    };

    /// The widths suit the rows of `samples`.
    JobTable(const Scene& scene, Options options, std::initializer_list<std::span<const JobRow>> samples,
             const Glyphs& glyphs);

    [[nodiscard]] Line headings() const;
    [[nodiscard]] Line line(const JobRow& row) const;
    [[nodiscard]] std::span<const Place> places() const { return places_; }

private:
    [[nodiscard]] Line cell(const JobRow& row, Column column) const;
    [[nodiscard]] Line heading(Column column) const;
    [[nodiscard]] Line joined(auto cell_of) const;
    void shrink();

    const Scene& scene_;
    Options options_;
    const Glyphs& glyphs_;
    std::vector<Place> places_;
};

}  // namespace ranktop::cluster
