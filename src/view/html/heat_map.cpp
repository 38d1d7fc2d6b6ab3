#include "analysis/timeline/heat_map.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/base64.hpp"
#include "base/json_writer.hpp"
#include "view/html/sections.hpp"
#include "view/text/place_text.hpp"
#include "view/text/time_text.hpp"
#include "view/text/usage/metric_text.hpp"

// The script draws the map. Each layer reaches it as a byte for each cell, column by column; 0 is unknown.
namespace ranktop::html {
namespace {

constexpr int levels = 254;
constexpr int other_place = 255;

class MapWriter {
public:
    explicit MapWriter(const HeatMap& map) : map_(map), order_(map.rows().size()) {
        std::iota(order_.begin(), order_.end(), 0);
        std::ranges::sort(order_, {}, [&](std::size_t row) { return map.rows()[row].rank; });
    }

    std::string write(const RankSet& culprits) && {
        json_.open_object().key("culprits").string(culprits.to_string());
        write_rows();
        write_columns();
        json_.key("layers").open_array();
        write_places(culprits);
        write_scale("Apart from the rest", "share", 1, [](const HeatMap::Cell& cell) {
            return std::optional(static_cast<double>(cell.apart) / cell.samples);
        });
        for (std::size_t index = 0; index < HeatMap::metrics.size(); ++index) write_metric(index);
        return std::move(json_.close_array().close_object()).take();
    }

private:
    template <typename Visit>
    void for_each_cell(Visit visit) const {
        for (const auto& column : map_.columns()) {
            for (const auto row : order_) {
                const bool known = row < column.cells.size() && column.cells[row].samples > 0;
                visit(row, known ? &column.cells[row] : nullptr);
            }
        }
    }

    template <typename ByteOf>
    void write_cells(ByteOf byte_of) {
        std::string bytes;
        for_each_cell([&](std::size_t, const HeatMap::Cell* cell) {
            bytes += static_cast<char>(cell ? byte_of(*cell) : 0);
        });
        json_.key("cells").string(encode_base64(bytes));
    }

    void write_rows() {
        json_.key("ranks").open_array();
        for (const auto row : order_) json_.value(map_.rows()[row].rank);
        json_.close_array().key("hosts").open_array();
        for (const auto row : order_) json_.string(map_.rows()[row].host);
        json_.close_array();
    }

    void write_columns() {
        json_.key("columns").open_array();
        for (const auto& column : map_.columns()) {
            json_.open_object().key("first").string(clock_text(column.first));
            json_.key("last").string(clock_text(column.last));
            json_.key("verdict").string(to_string(column.verdict)).close_object();
        }
        json_.close_array();
    }

    /// A byte cannot name them all, so it names the places of culprits and then the commonest.
    void write_places(const RankSet& culprits) {
        std::vector<double> weights(map_.places().size());
        const auto culprit_weight =
            static_cast<double>(order_.size()) / static_cast<double>(culprits.size() + 1) / 4;
        for_each_cell([&](std::size_t row, const HeatMap::Cell* cell) {
            if (cell != nullptr)
                weights[cell->place] += culprits.contains(map_.rows()[row].rank) ? 1 + culprit_weight : 1;
        });
        std::vector<std::size_t> named(weights.size());
        std::iota(named.begin(), named.end(), 0);
        std::erase_if(named, [&](std::size_t place) { return weights[place] == 0; });
        std::ranges::sort(named, {}, [&](std::size_t place) { return std::pair(-weights[place], place); });
        named.resize(std::min<std::size_t>(named.size(), levels));

        std::vector<int> bytes(weights.size(), other_place);
        json_.open_object().key("name").string("Place").key("places").open_array();
        for (std::size_t index = 0; index < named.size(); ++index) {
            const auto& place = map_.places()[named[index]];
            bytes[named[index]] = static_cast<int>(index) + 1;
            json_.open_object()
                .key("text")
                .string(place_text(place))
                .key("hole")
                .value(place.stack.empty())
                .close_object();
        }
        json_.close_array();
        write_cells([&](const HeatMap::Cell& cell) { return bytes[cell.place]; });
        json_.close_object();
    }

    template <typename ValueOf>
    void write_scale(std::string_view name, std::string_view unit, double peak, ValueOf value_of) {
        json_.open_object().key("name").string(name).key("unit").string(unit).key("peak").value(peak);
        write_cells([&](const HeatMap::Cell& cell) {
            const std::optional<double> value = value_of(cell);
            return value ? 1 + std::lround(std::clamp(*value / peak, 0.0, 1.0) * levels) : 0;
        });
        json_.close_object();
    }

    void write_metric(std::size_t index) {
        const auto metric = HeatMap::metrics.at(index);
        const auto mean = [index](const HeatMap::Cell& cell) -> std::optional<double> {
            if (cell.counts[index] == 0 || !std::isfinite(cell.sums[index])) return std::nullopt;
            return static_cast<double>(cell.sums[index]) / cell.counts[index];
        };
        std::optional<double> peak;
        for_each_cell([&](std::size_t, const HeatMap::Cell* cell) {
            if (cell != nullptr) peak = std::max(peak, mean(*cell));
        });
        const bool is_percent = metric == Metric::cpu || metric == Metric::gpu;
        if (peak)
            write_scale(metric_name(metric), is_percent ? "percent" : "bytes",
                        std::max(*peak, is_percent ? 100.0 : 1.0), mean);
    }

    const HeatMap& map_;
    std::vector<std::size_t> order_;  ///< The rows by rank.
    JsonWriter json_;
};

}  // namespace

std::string heat_map(const HeatMap& map, const RankSet& culprits) {
    if (map.rows().empty()) return {};
    std::string markup =
        R"(<div class="tools" id="heat-layers"></div><div class="heat"><canvas id="heat-canvas" role="img" )"
        R"(aria-label="Ranks by time"></canvas><div id="heat-tip" hidden></div></div><div id="heat-legend"></div>)"
        R"(<noscript>The map needs JavaScript.</noscript><script type="application/json" id="heat-data">)";
    // Nothing in the data may look like the end of its element.
    for (const char letter : MapWriter(map).write(culprits)) {
        if (letter == '<') {
            markup += "\\u003c";
        } else {
            markup += letter;
        }
    }
    return markup + "</script>";
}

}  // namespace ranktop::html
