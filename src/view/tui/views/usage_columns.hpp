#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/resources/figures.hpp"

namespace ranktop::tui {

/// A column of the usage table.
struct UsageColumn {
    enum class Kind { rank, host, figure, place };

    Kind kind = Kind::rank;
    Metric metric = Metric::cpu;  ///< Of a figure.
    int width = 0;                ///< With the gap before it, and without its sparkline.
    int sparkline = 0;            ///< The width of that, or 0.

    [[nodiscard]] bool is(const UsageColumn& other) const {
        return kind == other.kind && metric == other.metric;
    }
    [[nodiscard]] int whole_width() const { return width + (sparkline > 0 ? sparkline + 1 : 0); }
    [[nodiscard]] std::string_view heading() const;
};

/// All that there are to show, from left to right. The widths given are those of the longest texts.
std::vector<UsageColumn> all_usage_columns(int rank_width, int host_width, bool has_gpus);

/// Those of most use that fit in `width`, and in any case the rank and the column that is sorted by.
std::vector<UsageColumn> fitting_usage_columns(std::vector<UsageColumn> all, const UsageColumn& sorted,
                                               int width);

}  // namespace ranktop::tui
