#include "fleet/retry_pace.hpp"

namespace ranktop::fleet {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_pause = 2s;
constexpr Duration longest_pause = 4min;
// An agent that is killed as soon as it works, as where memory is short, must not cost a step every 2 s.
constexpr Duration recovery_time = 30s;

}  // namespace

void RetryPace::note(Loss loss, Clock::time_point now) {
    if (loss == Loss::of_working_agent && now > next_try_ + recovery_time) pause_ = {};
    pause_ =
        std::clamp(loss == Loss::login_denied ? pause_ * 2 : pause_ * 9 / 8, shortest_pause, longest_pause);
    next_try_ = now + pause_;
}

}  // namespace ranktop::fleet
