#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/resources/figures.hpp"
#include "analysis/timeline/places.hpp"
#include "model/verdict.hpp"

namespace ranktop {

/// Ranks by time, in bounded space: neighbouring columns are merged as the samples grow in number.
class HeatMap {
public:
    static constexpr std::array metrics{Metric::cpu, Metric::ram, Metric::gpu, Metric::vram};

    /// One rank in the samples of one column.
    struct Cell {
        std::uint32_t samples = 0;
        std::uint32_t apart = 0;  ///< In how many it was outside the largest group.
        /// In `places`: where it was in most of them, if there is such a place.
        std::uint32_t place = 0;
        std::uint32_t lead = 0;  ///< Of that place over all others, in a majority vote.
        std::array<float, metrics.size()> sums{};
        std::array<std::uint32_t, metrics.size()> counts{};

        void merge(const Cell& later);
    };

    struct Column {
        WallClock::time_point first, last;
        std::size_t samples = 0;
        Verdict::Kind verdict = Verdict::Kind::unknown;  ///< The gravest.
        std::vector<Cell> cells;                         ///< By row. It may lack the last rows.

        void merge(const Column& later);
    };

    struct Row {
        int rank = 0;
        std::string host;
    };

    /// `figures` is empty, or has an entry for each rank.
    void add(const Snapshot& snapshot, std::span<const Figures> figures, Verdict::Kind verdict);

    /// In the order first seen.
    [[nodiscard]] std::span<const Row> rows() const { return rows_; }
    [[nodiscard]] std::span<const Column> columns() const { return columns_; }
    [[nodiscard]] std::span<const PlaceGroup> places() const { return places_; }

private:
    std::size_t row_of(const Rank& rank);
    void halve();

    Places tracker_;
    std::vector<Row> rows_;
    std::unordered_map<int, std::size_t> row_of_rank_;
    std::vector<Column> columns_;
    std::size_t samples_per_column_ = 1;
    std::vector<PlaceGroup> places_;
    std::unordered_map<std::uint64_t, std::uint32_t> place_numbers_;
};

}  // namespace ranktop
