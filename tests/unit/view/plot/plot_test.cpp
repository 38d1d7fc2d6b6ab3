#include "view/plot/plot.hpp"

#include <cmath>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "view/text/usage/usage_csv.hpp"

namespace ranktop {
namespace {

std::vector<std::string> labels_of(const Axis& axis) {
    std::vector<std::string> labels;
    std::ranges::transform(axis.ticks, std::back_inserter(labels), &Axis::Tick::label);
    return labels;
}

int count_in(std::string_view text, std::string_view part) {
    int count = 0;
    for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

TEST(Axis, TicksAreRoundInTheirUnit) {
    using Labels = std::vector<std::string>;
    EXPECT_EQ(labels_of(value_axis(312, PlotUnit::percent)), (Labels{"0", "100%", "200%", "300%", "400%"}));
    EXPECT_EQ(labels_of(value_axis(1.3e9, PlotUnit::bytes)), (Labels{"0", "0.5 GiB", "1 GiB", "1.5 GiB"}));
    EXPECT_EQ(labels_of(value_axis(0, PlotUnit::count)), (Labels{"0", "1", "2", "3"}));
    EXPECT_EQ(labels_of(time_axis(1000)), (Labels{"0", "5 min", "10 min", "15 min"}));
}

RC_GTEST_PROP(Axis, HoldsThePeakInAFewTicks, ()) {
    const double peak = std::pow(10, *rc::gen::inRange(-300, 1800) / 100.0);
    const auto axis =
        value_axis(peak, *rc::gen::element(PlotUnit::count, PlotUnit::percent, PlotUnit::bytes));
    RC_ASSERT(axis.end >= peak * (1 - 1e-12));
    RC_ASSERT(axis.ticks.size() >= 3U && axis.ticks.size() <= 7U);
}

TEST(Plot, WhatIsUnknownIsAGapAndNamesStayText) {
    Series series;
    for (int second = 1; second <= 5; ++second)
        series.add(second, second == 3 ? std::nullopt : std::optional(1.0));
    const auto svg =
        plot_element({.title = "<b>", .panels = {{.title = "a&b", .lines = {{"\"<b>", &series}}}}});
    EXPECT_EQ(count_in(svg, "<polyline"), 2);
    EXPECT_EQ(count_in(svg, "<b>"), 0);
    EXPECT_EQ(count_in(svg, "a&amp;b"), 1);
}

TEST(Csv, TextIsNeverAFormulaNorTwoCells) {
    EXPECT_EQ(csv_text("node01"), "node01");
    EXPECT_EQ(csv_text("=1+1"), "'=1+1");
    EXPECT_EQ(csv_text("\t@x"), "' @x");
    EXPECT_EQ(csv_text("a,\"b\";=c"), "\"a,\"\"b\"\";=c\"");
    EXPECT_EQ(count_in(csv_text("a\r\nb"), "\n"), 0);
}

}  // namespace
}  // namespace ranktop
