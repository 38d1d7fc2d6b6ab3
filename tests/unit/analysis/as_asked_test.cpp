#include "analysis/as_asked.hpp"

#include <gtest/gtest.h>

#include "analysis/made_up_jobs.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<Snapshot> look(std::string_view words, Extras extras, Duration time) {
    auto snapshot = made_up::job(1, [&](int) {
        auto process = made_up::process(words);
        if (extras.evidence || extras.locals) process.threads[0].variables = {made_up::number(0, "step", 1)};
        return process;
    });
    snapshot.extras = extras;
    snapshot.taken_at += time;
    return std::make_shared<Snapshot>(std::move(snapshot));
}

TEST(AsAsked, EvidenceShowsOnlyAsFarAsItWasAskedFor) {
    const auto read = look("main read@libc.so.6", {.evidence = true}, 0s);
    const auto plain = as_asked(*read, {}).ranks[0].process;
    EXPECT_EQ(*plain, made_up::process("main"));
    EXPECT_EQ(*as_asked(*read, {.native = true, .locals = true}).ranks[0].process, *read->ranks[0].process);
}

TEST(AsAsked, VariablesThatHoldStringsSaySo) {
    const auto read = look("main", {.locals = true, .strings = true}, 0s);
    EXPECT_TRUE(as_asked(*read, {.locals = true}).extras.strings);
    EXPECT_FALSE(as_asked(*read, {}).extras.strings);
}

TEST(AsAsked, AnUnchangedProcessIsNotCopiedAgain) {
    AsAsked view(AsAsked::Gaps::none);
    const auto read = look("main read@libc.so.6", {.evidence = true}, 0s);
    const auto first = view.next(read, {})->ranks[0].process;
    EXPECT_EQ(view.next(std::make_shared<Snapshot>(*read), {})->ranks[0].process, first);
    EXPECT_EQ(view.next(read, {.native = true})->ranks[0].process->threads[0].stack.frames().size(), 2);
}

TEST(AsAsked, ARankStaysStillWhileEvidenceComesAndGoes) {
    AsAsked view(AsAsked::Gaps::none);
    view.next(look("main", {}, 0s), {});
    view.next(look("main read@libc.so.6", {.evidence = true}, 1s), {});
    EXPECT_EQ(view.next(look("main", {}, 2s), {})->ranks[0].still_for, 2s);
    EXPECT_EQ(view.next(look("other", {}, 3s), {})->ranks[0].still_for, 0s);

    AsAsked review(AsAsked::Gaps::possible);
    review.next(look("main", {}, 0s), {});
    EXPECT_EQ(review.next(look("main", {}, 1h), {})->ranks[0].still_for, 0s);
}

}  // namespace
}  // namespace ranktop
