#include "node/target/calm.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/text.hpp"

namespace ranktop::target {
namespace {

constexpr std::uint64_t calm_nanoseconds = 10'000'000;
constexpr std::uint64_t yields_needed = 16;
constexpr std::uint64_t max_nanoseconds_per_yield = 25'000;
// Time in user code is counted in ticks, so a thread may compute for a few before it shows.
constexpr std::uint64_t lasting_nanoseconds = 3 * calm_nanoseconds;
constexpr std::uint64_t large_write = 32 << 10;
constexpr std::chrono::seconds wary_time{5};

/// A write of up to PIPE_BUF bytes is never cut. Only totals are known, and many small ones can hide a large
/// one.
bool is_bulk(std::uint64_t bytes, std::uint64_t transfers) {
    constexpr std::uint64_t max_average = PIPE_BUF / 8;
    constexpr std::uint64_t max_total = 1 << 20;
    return bytes > PIPE_BUF && bytes > std::min(transfers * max_average, max_total);
}

std::uint64_t number_in(std::string_view text, std::string_view key) {
    return parse_number<std::uint64_t>(procfs::status_field(text, key)).value_or(0);
}

}  // namespace

CalmWatch::Counters CalmWatch::Counters::of(const procfs::Task& task) {
    static const auto nanoseconds_per_tick =
        1'000'000'000 / static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK));
    const auto stat = procfs::parse_stat(task.read("stat")).value_or(procfs::Stat{});
    const auto status = task.read_long("status");
    const auto io = task.read("io");
    const auto schedstat = task.read("schedstat");
    const auto exact = parse_number<std::uint64_t>(split(schedstat, ' ').front()).value_or(0);
    return {.run_nanoseconds = exact != 0 ? exact : stat.cpu_ticks * nanoseconds_per_tick,
            .user_ticks = stat.user_ticks,
            .sleeps = number_in(status, "voluntary_ctxt_switches"),
            .turns = exact != 0 ? number_in(status, "nonvoluntary_ctxt_switches") : 0,
            .bytes = number_in(io, "rchar") + number_in(io, "wchar"),
            .written = number_in(io, "wchar"),
            .transfers = number_in(io, "syscr") + number_in(io, "syscw"),
            .children = task.read("children")};
}

CalmWatch::Verdict CalmWatch::look(const procfs::Task& task) {
    auto now = Counters::of(task);
    if (!start_) start_ = now;
    const auto verdict = judge(now);
    if (verdict == Verdict::restless) begin_stretch(std::move(now));
    return verdict;
}

bool CalmWatch::look_often(const procfs::Task& task) {
    auto now = Counters::of(task);
    if (!start_) start_ = now;
    if (now.written - start_->written >= large_write) wary_until_ = Clock::now() + wary_time;
    const auto verdict = judge(now);
    const bool lasts = after_calm_ && now.run_nanoseconds - start_->run_nanoseconds < lasting_nanoseconds;
    if (verdict != Verdict::undecided) begin_stretch(std::move(now), verdict == Verdict::calm);
    return (verdict == Verdict::calm || (verdict == Verdict::undecided && lasts)) &&
           Clock::now() >= wary_until_;
}

void CalmWatch::allow_for_stop() {
    if (start_) ++start_->sleeps;
}

void CalmWatch::begin_stretch(Counters now, bool after_calm) {
    start_ = std::move(now);
    after_calm_ = after_calm;
}

CalmWatch::Verdict CalmWatch::judge(const Counters& now) const {
    const bool moves_data = is_bulk(now.bytes - start_->bytes, now.transfers - start_->transfers);
    if (now.sleeps != start_->sleeps || moves_data || now.children != start_->children)
        return Verdict::restless;
    const auto ran = now.run_nanoseconds - start_->run_nanoseconds;
    const auto turns = now.turns - start_->turns;
    // One that gives its CPU away every few microseconds, as MPI does on a full host, is in no long call
    // either.
    const bool yields = turns >= yields_needed && ran < turns * max_nanoseconds_per_yield;
    return yields || (ran >= calm_nanoseconds && now.user_ticks > start_->user_ticks) ? Verdict::calm
                                                                                      : Verdict::undecided;
}

}  // namespace ranktop::target
