#include "cli/job/observe.hpp"

#include <cmath>

#include <fmt/core.h>

#include "analysis/job_end.hpp"
#include "cli/output.hpp"
#include "model/packed_ranks.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr int planned_looks = 32;
// All looks are held until the end, so a large job gets fewer.
constexpr std::size_t most_ranks_held = 1 << 20;

/// Uneven steps, from a half to one and a half, so that the looks cannot keep time with the job's loop.
double jitter(std::size_t step) {
    constexpr double golden_ratio = 1.618033988749895;
    return 0.5 + std::fmod(static_cast<double>(step * step) * golden_ratio, 1);
}

/// With thousands of hosts, it is we who are slow.
Duration time_to_read(Session& session) {
    return std::ssize(session.fleet().hosts()) * 400us;
}

}  // namespace

std::vector<std::shared_ptr<const Snapshot>> observe(EventLoop& loop, Session& session,
                                                     const Options& options, Duration window, Extras more) {
    more.evidence = true;
    auto start = Clock::now();
    bool has_started_again = false;
    std::vector<std::shared_ptr<const Snapshot>> looks;
    const ProgressLine line(loop, [&] {
        if (looks.empty()) return session.progress();
        return fmt::format("observing the job: {:.0f} of {:.3g} s", to_seconds(Clock::now() - start),
                           to_seconds(window));
    });
    for (auto patience = options.timeout; !loop.stopped();) {
        const auto began = Clock::now();
        const auto look = session.look(patience, more);
        if (loop.stopped()) break;
        const auto took = Clock::now() - began;
        // A host that is slow later on is labelled, and must not use up the window of the others.
        patience = std::min(options.timeout, std::max<Duration>(window / 2, 1s) + time_to_read(session));
        // A first look that had to wait for a host leaves too little of the window.
        if (looks.empty() && !look->ended && took > window / 3 && !std::exchange(has_started_again, true))
            continue;
        if (looks.empty()) start = began;
        const bool is_last = is_over(*look) || began >= start + window;
        looks.push_back(is_last ? look : lightened(look));
        if (is_last) break;

        const auto count =
            std::clamp<std::size_t>(most_ranks_held / (look->ranks.size() + 1), 4, planned_looks);
        const auto step =
            from_seconds(to_seconds(window) / static_cast<double>(count) * jitter(looks.size()));
        // Agents share their CPUs with the job, so they rest for half as long as they worked.
        const auto rest = looks.size() == 1 ? Duration{} : took / 2;
        loop.run_until([] { return false; }, std::min(began + std::max(step, took + rest), start + window));
    }
    return looks;
}

}  // namespace ranktop::cli
