#include "fleet/retry_pace.hpp"

#include <gtest/gtest.h>

namespace ranktop::fleet {
namespace {

using namespace std::chrono_literals;
using Loss = RetryPace::Loss;

constexpr Clock::time_point start(1h);

/// Fails every try for `outage`, and gives their number.
int lose(RetryPace& pace, Loss loss, Duration outage) {
    int tries = 0;
    for (pace.note(loss, start); pace.next_try() < start + outage; ++tries) pace.note(loss, pace.next_try());
    return tries;
}

TEST(RetryPace, AHostIsBackWithinAnEighthOfItsOutage) {
    for (const Duration outage : {1s, 20s, 60s, 600s, 86400s}) {
        RetryPace pace;
        lose(pace, Loss::of_attempt, outage);
        EXPECT_LE(pace.next_try() - (start + outage), std::min<Duration>(2s + outage / 8, 4min));
    }
}

TEST(RetryPace, AWeekCostsUnderATenthOfTheStepsThatSlurmAllows) {
    for (const auto loss : {Loss::of_attempt, Loss::of_working_agent}) {
        RetryPace pace;
        EXPECT_LT(lose(pace, loss, 7 * 24h), 4000);
    }
}

TEST(RetryPace, DeniedLoginsSoonGetRare) {
    RetryPace pace;
    EXPECT_LE(lose(pace, Loss::login_denied, 10min), 8);
}

TEST(RetryPace, AnAgentThatHasLastedStartsAfresh) {
    RetryPace pace;
    lose(pace, Loss::of_attempt, 1h);
    const auto later = pace.next_try() + 1min;
    pace.note(Loss::of_working_agent, later);
    EXPECT_EQ(pace.next_try(), later + 2s);
}

}  // namespace
}  // namespace ranktop::fleet
