#include "analysis/timeline/heat_map.hpp"

#include <algorithm>

namespace ranktop {
namespace {

constexpr std::size_t most_cells = 600'000;
constexpr std::size_t most_columns = 320;
constexpr std::size_t fewest_columns = 8;

}  // namespace

void HeatMap::Cell::merge(const Cell& later) {
    samples += later.samples;
    apart += later.apart;
    if (place == later.place) {
        lead += later.lead;
    } else if (later.lead >= lead && later.samples > 0) {
        place = later.place;
        lead = later.lead - lead;
    } else {
        lead -= later.lead;
    }
    for (std::size_t i = 0; i < metrics.size(); ++i) {
        sums[i] += later.sums[i];
        counts[i] += later.counts[i];
    }
}

void HeatMap::Column::merge(const Column& later) {
    last = later.last;
    samples += later.samples;
    verdict = std::min(verdict, later.verdict);
    cells.resize(std::max(cells.size(), later.cells.size()));
    for (std::size_t row = 0; row < later.cells.size(); ++row) cells[row].merge(later.cells[row]);
}

std::size_t HeatMap::row_of(const Rank& rank) {
    const auto [entry, is_new] = row_of_rank_.try_emplace(rank.number, rows_.size());
    if (is_new) rows_.push_back({rank.number});
    if (!rank.host.empty()) rows_[entry->second].host = rank.host;
    return entry->second;
}

void HeatMap::add(const Snapshot& snapshot, std::span<const Figures> figures, Verdict::Kind verdict) {
    const auto places = tracker_.advance(snapshot);
    const auto usual = commonest_place(places);
    Column column{.first = snapshot.taken_at, .last = snapshot.taken_at, .samples = 1, .verdict = verdict};
    column.cells.reserve(std::max(rows_.size(), places.size()));
    for (std::size_t index = 0; index < places.size(); ++index) {
        const auto& rank = snapshot.ranks[index];
        const auto [number, is_new] = place_numbers_.try_emplace(places[index].place, places_.size());
        if (is_new) places_.push_back(place_group_of(rank));
        Cell cell{.samples = 1, .apart = places[index].place != usual, .place = number->second, .lead = 1};
        for (std::size_t i = 0; i < metrics.size() && !figures.empty(); ++i) {
            const auto value = figures[index][metrics[i]];
            cell.sums[i] = static_cast<float>(value.value_or(0));
            cell.counts[i] = value ? 1 : 0;
        }
        const auto row = row_of(rank);
        column.cells.resize(std::max(column.cells.size(), row + 1));
        column.cells[row] = cell;
    }

    const auto limit =
        std::clamp(most_cells / std::max<std::size_t>(rows_.size(), 1), fewest_columns, most_columns);
    if (columns_.size() >= limit && columns_.back().samples >= samples_per_column_) halve();
    if (!columns_.empty() && columns_.back().samples < samples_per_column_) {
        columns_.back().merge(column);
    } else {
        columns_.push_back(std::move(column));
    }
}

void HeatMap::halve() {
    std::vector<Column> merged;
    for (std::size_t index = 0; index < columns_.size(); index += 2) {
        merged.push_back(std::move(columns_[index]));
        if (index + 1 < columns_.size()) merged.back().merge(columns_[index + 1]);
    }
    columns_ = std::move(merged);
    samples_per_column_ *= 2;
}

}  // namespace ranktop
