#include <cmath>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/resources/usage_run.hpp"
#include "model/usage.hpp"

namespace ranktop {
namespace {

Rank rank_with(int number, Usage usage, int pid = 100) {
    usage.thread_count = 1;
    return {.number = number,
            .host = "node",
            .process = std::make_shared<const Process>(Process{.pid = pid}),
            .usage = std::make_shared<const Usage>(std::move(usage))};
}

std::optional<double> growth_of(int seconds, const std::function<double(int)>& megabytes) {
    GrowthWatch watch;
    for (int second = 0; second <= seconds; ++second) watch.add(second, megabytes(second) * 1e6);
    return watch.rate().transform([](double rate) { return std::round(rate / 1e4) / 100; });
}

std::vector<Standing> standings_of(const std::vector<double>& percents) {
    std::vector<Figures> ranks(percents.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i][Metric::cpu] = percents[i];
    std::vector<Standing> standings;
    for (const auto& rank : find_outliers(ranks)) standings.push_back(rank[Metric::cpu]);
    return standings;
}

TEST(Figures, RatesGoByTheHostsClockAndNeedTheSameProcess) {
    const Snapshot before{.ranks = {rank_with(0, {.at_ms = 1000, .cpu_ms = 500}),
                                    rank_with(1, {.at_ms = 1000}), rank_with(2, {.at_ms = 1000})}};
    const Snapshot now{.ranks = {rank_with(0, {.at_ms = 3000, .cpu_ms = 3500}),
                                 rank_with(1, {.at_ms = 3000, .cpu_ms = 9}, 200),
                                 rank_with(2, {.at_ms = 1000})}};
    const auto figures = figures_of(now, counters_of(before));
    EXPECT_EQ(figures[0][Metric::cpu], 150);
    EXPECT_EQ(figures[0][Metric::disk_read], std::nullopt);
    EXPECT_EQ(figures[0][Metric::gpu], std::nullopt);
    EXPECT_EQ(figures[1][Metric::cpu], std::nullopt);
    EXPECT_EQ(figures[2][Metric::cpu], std::nullopt);
}

TEST(Figures, ASumThatWouldLackARankIsUnknown) {
    const Snapshot now{.ranks = {rank_with(0, {.rss_bytes = 5, .pss_bytes = 3, .gpus = {{"a", 10, 7}}}),
                                 rank_with(1, {.rss_bytes = 6, .gpus = {{"b", std::nullopt, 8}}})},
                       .gpus = {{"node", std::make_shared<const HostGpus>()}}};
    const auto total = total_of(now, figures_of(now, {}));
    EXPECT_EQ(total[Metric::ram], 11);
    EXPECT_EQ(total[Metric::vram], 15);
    EXPECT_EQ(total[Metric::pss], std::nullopt);
    EXPECT_EQ(total[Metric::gpu], std::nullopt);
}

TEST(Outliers, AreFarFromRanksThatAgree) {
    using enum Standing;
    EXPECT_EQ(standings_of({100, 99, 2, 101, 400}), (std::vector{usual, usual, low, usual, high}));
    EXPECT_EQ(standings_of({100, 100, 85}), std::vector(3, usual));
    EXPECT_EQ(standings_of({0, 0, 5}), std::vector(3, usual));
    EXPECT_EQ(standings_of({10, 40, 70, 100}), std::vector(4, usual));
    EXPECT_EQ(standings_of({0, 100}), std::vector(2, usual));
}

TEST(Growth, ALeakIsFoundWithItsRate) {
    EXPECT_EQ(growth_of(10, [](int t) { return 100 + 5 * t; }), 5);
    EXPECT_NEAR(growth_of(300, [](int t) { return t == 0 ? 1 : 8000 + 2 * t + t % 3 * 500; }).value(), 2,
                0.1);
    EXPECT_EQ(growth_of(36000, [](int t) { return 8000 + 0.05 * t; }), 0.05);
    EXPECT_EQ(growth_of(36000, [](int t) { return 1000 + 3 * std::max(t - 35800, 0); }), 3);
}

TEST(Growth, AStepAPlateauAndASawtoothAreNone) {
    for (int seconds = 40; seconds < 400; seconds += 7) {
        EXPECT_EQ(growth_of(seconds, [](int t) { return t < 20 ? 100 : 900; }), std::nullopt) << seconds;
        EXPECT_EQ(growth_of(seconds, [](int t) { return 50 * std::min(t, 25); }), std::nullopt) << seconds;
        EXPECT_EQ(growth_of(seconds, [](int t) { return 1000 + t % 10 * 80; }), std::nullopt) << seconds;
    }
}

TEST(History, IsBoundedAndStartsAgainWithANewProcess) {
    ResourceHistory history;
    for (std::uint64_t second = 1; second < 500; ++second)
        history.add({.ranks = {rank_with(0, {.at_ms = second * 1000, .rss_bytes = second * 10'000'000})}});
    EXPECT_EQ(history.of(0)->recent(Metric::ram).size(), RankHistory::length);
    EXPECT_EQ(history.of(0)->growth(Metric::ram), 1e7);
    history.add({.ranks = {rank_with(0, {.at_ms = 600'000, .rss_bytes = 4}, 200)}});
    EXPECT_EQ(history.of(0)->recent(Metric::ram), std::vector{std::optional(4.0)});
    EXPECT_EQ(history.of(0)->growth(Metric::ram), std::nullopt);
    EXPECT_EQ(history.of(1), nullptr);
}

TEST(History, ASlowHostsLastRatesStandInSoThatTheSumDoesNotDip) {
    ResourceHistory history;
    for (const std::uint64_t at : {1000, 2000, 2000})
        history.add({.ranks = {rank_with(0, {.at_ms = at, .cpu_ms = at})}});
    EXPECT_EQ(history.total()[Metric::cpu], 100);
}

TEST(UsageRun, AveragesAreWeightedByTime) {
    UsageRun run;
    const auto add = [&](std::uint64_t second, std::uint64_t first_ms, std::uint64_t second_ms) {
        run.add({.ranks = {rank_with(0, {.at_ms = second * 1000, .cpu_ms = first_ms}),
                           rank_with(1, {.at_ms = second * 1000, .cpu_ms = second_ms})}},
                static_cast<double>(second));
    };
    add(0, 0, 0);
    add(1, 3000, 1000);
    add(10, 3000, 1000);
    EXPECT_EQ(run.sample_count(), 2);
    EXPECT_EQ(run.totals()[Metric::cpu].mean(), 40);
    EXPECT_EQ(run.totals()[Metric::cpu].peak(), 400);
    EXPECT_EQ(run.share_of(run.ranks().at(0), Metric::cpu), 0.75);
}

RC_GTEST_PROP(Series, StaysSmallAndKeepsItsPeak, ()) {
    const int count = *rc::gen::inRange(1, 3000);
    const int spike = *rc::gen::inRange(0, count);
    Series series;
    for (int i = 0; i < count; ++i) series.add(i, i == spike ? 9 : 1);
    RC_ASSERT(series.points().size() <= Series::max_points);
    RC_ASSERT(series.points().back().seconds == count - 1);
    RC_ASSERT(series.peak().value() == 9);
}

}  // namespace
}  // namespace ranktop
