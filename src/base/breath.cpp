#include "base/breath.hpp"

#include <utility>

#include "base/clock.hpp"

namespace ranktop {
namespace {

constexpr unsigned calls_per_glance_at_clock = 128;
constexpr std::chrono::milliseconds interval{4};

constinit thread_local Breathing* innermost = nullptr;
constinit thread_local unsigned calls = 0;
constinit thread_local Deadline next_breath;

}  // namespace

Breathing::Breathing(std::function<void()> attend)
    : attend_(std::move(attend)), outer_(std::exchange(innermost, this)) {}

Breathing::~Breathing() {
    innermost = outer_;
}

void breathe() {
    if (++calls % calls_per_glance_at_clock != 0) return;
    const auto* breathing = innermost;
    if (breathing == nullptr || !breathing->attend_ || Clock::now() < next_breath) return;
    const Breathing held({});
    breathing->attend_();
    next_breath = Clock::now() + interval;
}

}  // namespace ranktop
