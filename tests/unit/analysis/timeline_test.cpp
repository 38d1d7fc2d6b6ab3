#include <gtest/gtest.h>

#include "analysis/made_up_jobs.hpp"
#include "analysis/timeline/summary.hpp"
#include "analysis/timeline/tracker.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;

WallClock::time_point at(Duration offset) {
    return WallClock::time_point(1'800'000'000s) + offset;
}

/// A letter for each sample: `m` moves, `.` stands, `H` is judged to hang, `?` has no verdict.
std::vector<Moment> timeline(std::string_view letters, Duration step = 1s) {
    std::vector<Moment> moments;
    for (const char letter : letters) {
        const auto verdict = letter == 'H' ? Verdict::Kind::hung : Verdict::Kind::healthy;
        moments.push_back({.time = at(step * std::ssize(moments)),
                           .changed = letter == 'm',
                           .verdict = letter == '?' ? Verdict::Kind::unknown : verdict});
    }
    return moments;
}

TEST(Timeline, FindsTheSampleAtATime) {
    const auto moments = timeline("....");
    EXPECT_EQ(moment_at(moments, at(-5s)), 0U);
    EXPECT_EQ(moment_at(moments, at(1999ms)), 1U);
    EXPECT_EQ(moment_at(moments, at(2s)), 2U);
    EXPECT_EQ(moment_at(moments, at(1h)), 3U);
}

TEST(Timeline, AWindowIsWidenedForASlowRecording) {
    const std::string still(40, '.');
    EXPECT_EQ(window_begin(timeline(still, 100ms), 39, 3s), 9U);
    EXPECT_EQ(window_begin(timeline(still, 1min), 39, 3s), 36U);
    EXPECT_EQ(window_begin(timeline(still), 1, 3s), 0U);
}

TEST(Timeline, AChangeIsAMoveOrANewVerdict) {
    const auto moments = timeline("..m..HH");
    EXPECT_EQ(next_change(moments, 0), 2U);
    EXPECT_EQ(next_change(moments, 2), 5U);
    EXPECT_EQ(next_change(moments, 5), std::nullopt);
    EXPECT_EQ(previous_change(moments, 5), 2U);
    EXPECT_EQ(previous_change(moments, 2), std::nullopt);
}

TEST(Timeline, AHangBeginsAtTheLastMoveWithinItsWindow) {
    EXPECT_EQ(hangs_of(timeline("mmm.HH?Hm.......H")), (std::vector<Hang>{{2, 4, 7}, {13, 16, 16}}));
}

TEST(Timeline, NativeFramesBelowPythonAreNoMove) {
    MomentTracker tracker;
    const auto advance = [&](const std::vector<std::string>& stacks) {
        const auto moment = tracker.advance(std::make_shared<Snapshot>(made_up::job(stacks)));
        return std::pair(moment.changed, moment.apart);
    };
    EXPECT_EQ(advance({"main a", "main a", "main b"}), std::pair(false, 1));
    EXPECT_EQ(advance({"main a poll@libc.so.6", "main a", "main b"}), std::pair(false, 1));
    EXPECT_EQ(advance({"main a", "main a", "main a"}), std::pair(true, 0));
}

/// A word for each sample, with a letter for the place of each rank; `-` is a rank that is gone.
Summary summarize(std::string_view words, std::string_view verdicts, bool ended = false) {
    std::vector<std::shared_ptr<const Snapshot>> snapshots;
    const auto moments = timeline(verdicts);
    Summarizer summarizer;
    for (const auto word : split_words(words)) {
        auto snapshot = made_up::job(static_cast<int>(word.size()), [&](int rank) {
            return word[rank] == '-' ? Process() : made_up::process(word.substr(rank, 1));
        });
        snapshot.taken_at = moments.at(snapshots.size()).time;
        summarizer.add(snapshots.size(), snapshot, moments[snapshots.size()]);
        snapshots.push_back(std::make_shared<Snapshot>(snapshot));
    }
    return summarizer.finish(2, ended, [&](std::size_t index) { return snapshots[index]; });
}

TEST(Summary, CountsStatesAndChanges) {
    const auto summary = summarize("aaa aab abc aab aab aaa", "......");
    EXPECT_EQ(summary.changes, (std::map<int, std::size_t>{{0, 0}, {1, 2}, {2, 4}}));
    ASSERT_EQ(summary.commonest.size(), 2U);
    EXPECT_EQ(summary.commonest[0].count, 3U);
    EXPECT_EQ(summary.commonest[0].groups.at(0).ranks.to_string(), "0-1");
    EXPECT_EQ(summary.commonest[1].first, 0U);
    EXPECT_EQ(summary.most_divergent.at(0).first, 2U);
    EXPECT_EQ(summary.last_change, at(5s));
    EXPECT_FALSE(summary.stopped);
}

TEST(Summary, ProgressHasStoppedIfOnlyTheKillFollowsAHang) {
    const auto killed = summarize("aa ab ab ab ab ab c-", "....HH.", true);
    EXPECT_TRUE(killed.stopped);
    EXPECT_EQ(killed.hangs.at(0).begin, at(1s));
    EXPECT_FALSE(summarize("aa ab ab ab ab ab cc", "....HH.").stopped);
}

TEST(Summary, RanksThatExitOneByOneAreNoHang) {
    EXPECT_TRUE(summarize("aa bb aa bb a-", "....H", true).hangs.empty());
}

}  // namespace
}  // namespace ranktop
