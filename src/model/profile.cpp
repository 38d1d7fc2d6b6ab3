#include "model/profile.hpp"

#include <algorithm>
#include <cctype>

namespace ranktop {
namespace {

using namespace std::chrono_literals;

/// Threads that come and go are numbered, and would otherwise each take memory.
std::string without_numbers(std::string_view name) {
    std::string plain;
    bool in_number = false;
    for (const unsigned char letter : name) {
        const bool is_digit = std::isdigit(letter) != 0;
        if (!is_digit || !in_number) plain += static_cast<char>(is_digit ? 'N' : letter);
        in_number = is_digit;
    }
    return plain;
}

StackId id_of(Profile& profile, const Stack& stack) {
    const auto [place, is_new] = profile.stack_ids.try_emplace(stack, profile.stacks.size());
    if (is_new) profile.stacks.push_back(stack);
    return place->second;
}

void add_spans(Profile& profile, int rank, const ProcessBatch& process, const ThreadBatch& thread,
               std::int64_t start_us) {
    const bool child = process.pid != process.rank_pid;
    const auto key =
        thread.main && !child ? Timeline::Key{rank} : Timeline::Key{rank, process.pid, thread.tid};
    auto name = thread.name.empty() ? "thread " + std::to_string(thread.tid) : thread.name;
    if (child) name = "child " + std::to_string(process.pid) + ": " + name;
    for (const auto& span : thread.spans) {
        const auto since_start = [&](std::int64_t time) { return std::max(time, start_us) - start_us; };
        profile.timeline.add(
            key, name, {since_start(span.start_us), since_start(span.end_us), id_of(profile, span.stack)});
    }
}

bool has_python(const Stack& stack) {
    return std::ranges::any_of(stack.frames(),
                               [](const FrameRef& frame) { return frame->kind == FrameKind::python; });
}

ProcessBatch as_batch(const ProfilePlan& plan, const Process& process, int rank_pid, StackSpan span,
                      std::uint64_t weight) {
    ProcessBatch batch{
        .pid = process.pid.value_or(0), .rank_pid = rank_pid, .error = process.error.unboxed()};
    batch.tally.taken = process.error ? 0 : weight;
    for (const auto& thread : process.threads) {
        if (thread.stack.empty()) {
            batch.tally.unread += weight;
            continue;
        }
        if (!plan.threads && !thread.main && thread.wait && !has_python(thread.stack)) continue;
        const bool counts = plan.mode != ProfileMode::gil || thread.gil.value_or(false);
        span.stack = profiled_stack(thread.stack);
        batch.threads.push_back({.tid = thread.tid.value_or(-1),
                                 .name = thread.name,
                                 .main = thread.main,
                                 .counts = {{span.stack, weight, counts ? weight : 0}}});
        if (counts && plan.timeline) batch.threads.back().spans = {span};
    }
    return batch;
}

}  // namespace

std::uint64_t RankProfile::samples() const {
    std::uint64_t sum = 0;
    for (const auto& [strand, stacks] : strands) {
        for (const auto& [stack, counts] : stacks) sum += counts.samples;
    }
    return sum;
}

std::uint64_t RankProfile::main_seen() const {
    std::uint64_t sum = 0;
    for (const auto& [strand, stacks] : strands) {
        if (!strand.leads()) continue;
        for (const auto& [stack, counts] : stacks) sum += counts.seen;
    }
    return sum;
}

std::uint64_t RankProfile::moments(ProfileMode mode) const {
    // CPU time is measured, and so includes what was used while samples were missed.
    if (mode == ProfileMode::cpu) return own.taken + own.late;
    const auto seen = mode == ProfileMode::wall ? main_seen() : 0;
    return seen > 0 ? seen : own.taken;
}

std::uint64_t Profile::samples() const {
    std::uint64_t sum = 0;
    for (const auto& [number, rank] : ranks) sum += rank.samples();
    return sum;
}

SampleTally Profile::tally() const {
    SampleTally sum;
    for (const auto& [number, rank] : ranks) sum += rank.tally();
    return sum;
}

double Profile::seconds_per_sample() const {
    if (!recorded) return 1.0 / plan.rate;
    std::uint64_t snapshots = 0;
    for (const auto& [number, rank] : ranks) snapshots = std::max(snapshots, rank.own.taken);
    return snapshots > 1 && duration > 0s ? to_seconds(duration) / static_cast<double>(snapshots - 1) : 1.0;
}

std::string_view to_string(ProfileMode mode) {
    if (mode == ProfileMode::wall) return "wall";
    return mode == ProfileMode::cpu ? "cpu" : "gil";
}

void add_batch(Profile& profile, int rank, const ProcessBatch& batch, std::int64_t start_us) {
    auto& sums = profile.ranks[rank];
    const bool child = batch.pid != batch.rank_pid;
    (child ? sums.children : sums.own) += batch.tally;
    if (!child && batch.error) sums.error = batch.error;
    for (const auto& thread : batch.threads) {
        auto& stacks =
            sums.strands[{child, thread.main, profile.plan.threads ? without_numbers(thread.name) : ""}];
        for (const auto& [stack, seen, samples] : thread.counts) {
            auto& counts = stacks[id_of(profile, stack)];
            counts.seen += seen;
            counts.samples += samples;
        }
        if (profile.plan.timeline) add_spans(profile, rank, batch, thread, start_us);
    }
}

void add_snapshot(Profile& profile, const Snapshot& snapshot, std::optional<Duration> stood_for) {
    if (snapshot.ended) return;
    if (!std::exchange(profile.recorded, true)) profile.started_at = snapshot.taken_at;
    const auto before = profile.duration;
    profile.duration =
        std::max<Duration>(before, snapshot.taken_at + stood_for.value_or(0s) - profile.started_at);
    profile.job = snapshot.job;
    if (snapshot.sources) profile.sources = snapshot.sources;
    const StackSpan span{.start_us = before / 1us, .end_us = profile.duration / 1us};
    const std::uint64_t weight = std::max((stood_for.value_or(0s) + 500ms) / 1s, 1L);
    for (const auto& rank : snapshot.ranks) {
        if (!rank.host.empty()) profile.ranks[rank.number].host = rank.host;
        const int pid = rank.process->pid.value_or(0);
        add_batch(profile, rank.number, as_batch(profile.plan, *rank.process, pid, span, weight), 0);
        if (!profile.plan.children) continue;
        for (const auto& child : rank.process->children)
            add_batch(profile, rank.number, as_batch(profile.plan, child, pid, span, weight), 0);
    }
}

}  // namespace ranktop
