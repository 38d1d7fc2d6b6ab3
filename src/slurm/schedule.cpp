#include "slurm/schedule.hpp"

#include <algorithm>

namespace ranktop::slurm {
namespace {

constexpr std::int64_t longest_back_off_ms = 300'000;

std::int64_t scaled(std::int64_t milliseconds, double factor) {
    return static_cast<std::int64_t>(static_cast<double>(milliseconds) * factor);
}

}  // namespace

std::int64_t pause_after(const cluster::Attempt& attempt, std::int64_t refresh_ms) {
    const auto backed_off = refresh_ms << std::clamp(attempt.failures - 1, 0, 3);
    return std::max(refresh_ms, std::min(backed_off, longest_back_off_ms));
}

std::int64_t next_turn(const cluster::Attempt& attempt, std::int64_t refresh_ms, bool asked_last,
                       double chance) {
    const auto pause = pause_after(attempt, refresh_ms);
    if (asked_last) return attempt.ended_ms + scaled(pause, 0.9 + (0.2 * chance));
    return attempt.ended_ms + scaled(pause, 1.2 + (0.2 * chance)) + attempt.took_ms + 250;
}

std::int64_t site_lapses(const cluster::Attempt& attempt, double chance) {
    // The spread keeps a site's users from all turning to the controller in the same second.
    return attempt.ended_ms + scaled(pause_after(attempt, attempt.refresh_ms), 2 + chance) +
           (2 * attempt.took_ms) + 2000;
}

}  // namespace ranktop::slurm
