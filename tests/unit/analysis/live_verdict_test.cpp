#include "analysis/live_verdict.hpp"

#include <gtest/gtest.h>

#include "analysis/made_up_jobs.hpp"
#include "model/packed_ranks.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;
using Kind = Verdict::Kind;

/// Hung unless rank 0 was seen in more than one place.
Verdict judge_by_motion(Looks looks) {
    const auto place = [](const auto& look) { return look->ranks[0].process->threads[0].stack; };
    const bool moved =
        std::ranges::any_of(looks, [&](const auto& look) { return place(look) != place(looks[0]); });
    return {.kind = moved ? Kind::healthy : Kind::hung,
            .observed_seconds = to_seconds(looks.back()->taken_at - looks.front()->taken_at)};
}

/// Takes a plain look each second, and those with evidence that are asked for.
struct Viewer {
    void run(Duration time) {
        for (const auto end = now + time; now < end;) {
            now = std::max(now + 1ms, std::min(picture_due, live.due()));
            if (now >= picture_due) picture_due = now + 1s;
            auto look =
                made_up::job(std::vector(size, moving ? "main at" + std::to_string(++step) : "main wait"));
            look.taken_at += now.time_since_epoch();
            look.extras.evidence = recording || live.due() <= now;
            evidence_looks += look.extras.evidence ? 1 : 0;
            const auto shared = std::make_shared<const Snapshot>(std::move(look));
            last_look = shared;
            live.observe(shared, now, 1ms);
        }
    }

    LiveVerdict live{judge_by_motion, 1s};
    std::size_t size = 4;
    bool moving = false;
    bool recording = false;
    Deadline now{1h};
    Deadline picture_due;
    int step = 0;
    int evidence_looks = 0;
    std::weak_ptr<const Snapshot> last_look;
};

TEST(LiveVerdict, ComesAfterThreeSecondsOfManyLooks) {
    Viewer viewer;
    viewer.run(2700ms);
    EXPECT_EQ(viewer.live.verdict(), nullptr);
    viewer.run(400ms);
    ASSERT_NE(viewer.live.verdict(), nullptr);
    EXPECT_NEAR(viewer.live.verdict()->observed_seconds, 3, 0.1);
    EXPECT_GT(viewer.evidence_looks, 25);
}

TEST(LiveVerdict, AFullHostGetsFewerLooks) {
    Viewer viewer{.size = 64};
    viewer.run(4s);
    EXPECT_NE(viewer.live.verdict(), nullptr);
    EXPECT_LT(viewer.evidence_looks, 12);
}

TEST(LiveVerdict, AHangIsConfirmedByRareLooksOverALongerWindow) {
    Viewer viewer;
    viewer.run(4s);
    viewer.evidence_looks = 0;
    viewer.run(2min);
    EXPECT_EQ(viewer.evidence_looks, 5);
    EXPECT_EQ(viewer.live.verdict()->kind, Kind::hung);
    EXPECT_GT(viewer.live.verdict()->observed_seconds, 100);
}

TEST(LiveVerdict, AHangThatEndsIsInDoubtAtOnce) {
    Viewer viewer;
    viewer.run(100s);
    viewer.moving = true;
    viewer.run(1100ms);
    EXPECT_TRUE(viewer.live.in_doubt());
    viewer.run(3100ms);
    EXPECT_EQ(viewer.live.verdict()->kind, Kind::healthy);
    EXPECT_FALSE(viewer.live.in_doubt());
}

TEST(LiveVerdict, AJobThatStopsIsJudgedWithoutWaitingOutTheRest) {
    for (const Duration start : {100s, 110s, 120s, 130s}) {
        Viewer viewer{.moving = true};
        viewer.run(start);
        EXPECT_EQ(viewer.live.verdict()->kind, Kind::healthy);
        viewer.moving = false;
        viewer.run(7s);
        EXPECT_EQ(viewer.live.verdict()->kind, Kind::hung);
    }
}

TEST(LiveVerdict, AWorkingJobIsObservedForATenthOfTheTime) {
    Viewer viewer{.moving = true};
    viewer.run(1min);
    viewer.evidence_looks = 0;
    viewer.run(350s);
    EXPECT_NEAR(viewer.evidence_looks, 330, 40);
}

TEST(LiveVerdict, FalseAlarmsDoNotKeepItObserving) {
    Viewer viewer{.live = {[](Looks) { return Verdict{.kind = Kind::healthy}; }, 1s}};
    for (int turn = 0; turn < 100; ++turn) {
        viewer.moving = !viewer.moving;
        viewer.run(4s);
    }
    EXPECT_LT(viewer.evidence_looks, 550);
}

TEST(LiveVerdict, FollowsEvidenceThatComesUnasked) {
    Viewer viewer{.moving = true, .recording = true};
    viewer.run(100s);
    viewer.moving = false;
    viewer.run(5s);
    EXPECT_EQ(viewer.live.verdict()->kind, Kind::hung);
}

TEST(LiveVerdict, ForetellsTheLookThatCompletesAVerdict) {
    Viewer viewer;
    int foretold = 0;
    while (!viewer.live.verdict()) {
        const auto next = std::min(viewer.picture_due, viewer.live.due());
        const bool ends = viewer.live.due() == next && viewer.live.ends_window(next);
        viewer.run(1ms);
        EXPECT_EQ(ends, viewer.live.verdict() != nullptr);
        foretold += ends ? 1 : 0;
    }
    EXPECT_EQ(foretold, 1);
    EXPECT_FALSE(viewer.live.ends_window(viewer.now + 1min));
}

TEST(LiveVerdict, AHugeLookThatIsNotPackedIsJudgedButNotKept) {
    for (const bool moving : {false, true}) {
        Viewer viewer{.size = many_ranks, .moving = moving};
        while (!viewer.live.verdict()) viewer.run(1ms);
        EXPECT_TRUE(viewer.last_look.expired());
        const auto first_seen = viewer.live.seen_until();
        viewer.run(30s);
        EXPECT_EQ(viewer.live.verdict()->kind, moving ? Kind::healthy : Kind::hung);
        EXPECT_GT(viewer.live.seen_until(), first_seen);
    }
}

}  // namespace
}  // namespace ranktop
