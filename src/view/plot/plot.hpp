#pragma once

#include <string>
#include <vector>

#include "analysis/resources/series.hpp"
#include "view/plot/axis.hpp"

namespace ranktop {

struct PlotLine {
    std::string name;  ///< For the legend, which a panel with one line goes without.
    const Series* series = nullptr;
};

struct PlotPanel {
    std::string title;
    std::string note;  ///< Stands at the right of the title.
    PlotUnit unit = PlotUnit::count;
    std::vector<PlotLine> lines;  ///< Six have colours of their own.
};

/// Panels over the same time, two to a row.
struct Plot {
    std::string title, subtitle;  ///< Either may be empty.
    std::vector<PlotPanel> panels;
};

/// One `<svg class="plot">` of fluid width, to stand in an HTML page. It has a `<style>` of its own and no
/// script. It is light or dark as the reader prefers, or as `data-theme` on an ancestor says. All text may be
/// untrusted.
std::string plot_element(const Plot& plot);

/// The same as a file of its own.
std::string plot_document(const Plot& plot);

}  // namespace ranktop
