// The part of ThreadReader that serves profiles.
#include <thread>

#include "node/sample/thread_reader.hpp"

namespace ranktop::sample {
namespace {

using namespace std::chrono_literals;

constexpr int attempts = 4;
constexpr auto stop_patience = 1s;
constexpr auto step_time = 20us;  // In which a thread gets out of the middle of a call.

}  // namespace

Glance ThreadReader::glance(const GlanceOptions& options) {
    auto mark = task_ ? task_->run_mark() : std::nullopt;
    Glance seen{.cpu_nanoseconds = mark ? procfs::cpu_nanoseconds_of(*mark) : std::nullopt};
    if (resting_mark_ && mark == resting_mark_) {
        seen.running = awaits_cpu_;
    } else {
        forget_reading();
        if (!task_) read_steady();
        if (task_ && !mark) return seen;  // It has ended.
        if (task_ && !glance_afresh(options, *mark, seen)) return seen;
    }
    seen.gil = is_read_ && in_python_;
    seen.lacks_native = wants_native_ && (!has_native_ || !fits_);
    seen.withheld = is_torn_ || (!is_read_ && !states_.empty());
    if (is_read_ && !is_torn_) seen.stack = fits_ ? stack_ : python_stack_;
    return seen;
}

bool ThreadReader::glance_afresh(const GlanceOptions& options, procfs::RunMark mark, Glance& seen) {
    // The usual case comes first, as it costs the job least: we woke on its CPU, where we last found it.
    if (!wants_native_ && last_cpu_ && options.seat.cpu() == last_cpu_ &&
        read_seated(options.seat, mark, seen))
        return true;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        if (is_torn_) std::this_thread::sleep_for(step_time);
        const auto place = task_->placement();
        if (place.has_ended()) return false;
        last_cpu_ = place.cpu;
        seen.running = place.state == 'R';
        if (!seen.running && !options.idle_native && states_.empty() && !is_main_) return false;
        if (read_as_placed(options, place, seen)) break;
    }
    return true;
}

bool ThreadReader::read_as_placed(const GlanceOptions& options, const procfs::Placement& place,
                                  Glance& seen) {
    const auto stop_if_calm = [&] {
        if (!options.may_stop || !calm_.look_often(*task_) || !seen.running) return false;
        options.seat.leave();
        return read_stopped(Clock::now() + stop_patience, target::WhenRunning::stop, CalmAfter::lasts);
    };
    // It is looked at even while it sleeps, since a calm stretch may begin there.
    if (wants_native_ && stop_if_calm()) return !is_torn_;
    if (!seen.running && read_blocked()) return true;
    if (states_.empty()) return seen.running;

    // Moving to another CPU costs more than copying a stack that stands still.
    if (options.seat.cpu() != place.cpu && read_steady()) return true;
    if (!place.cpu || !options.seat.take(*place.cpu)) return stop_if_calm() && !is_torn_;
    const auto mark = task_->run_mark();
    return mark && read_seated(options.seat, *mark, seen);
}

bool ThreadReader::read_seated(const target::Seat& seat, const procfs::RunMark& mark, Glance& seen) {
    Copy made;
    const auto place = target::while_seated(*task_, seat, mark, [&] { made = copy(); });
    if (!place || !accept(made) || is_torn_) return false;
    seen.running = place->state == 'R';
    // The full mark also counts a thread's arrivals on a CPU, so it shows that one still waits for its turn.
    awaits_cpu_ = seen.running;
    if (is_whole() && (!seen.running || seen.cpu_nanoseconds)) resting_mark_ = mark;
    return true;
}

}  // namespace ranktop::sample
