#include "node/profile/ledger.hpp"

#include <utility>

namespace ranktop::profile {
namespace {

using namespace std::chrono_literals;

// Of one thread, for a viewer that is slow to fetch them.
constexpr std::size_t max_spans = 100'000;
// In a timeline, a sample also stands for the missed ones just before it.
constexpr auto max_bridged_time = 250ms;

/// Leaving such a thread out would swell the share of the stacks in which it sleeps.
const Stack& unknown_native_stack() {
    static const Stack stack({FrameRef({.kind = FrameKind::native, .function = "[running, not stopped]"})});
    return stack;
}

}  // namespace

void Ledger::add(Slot slot, std::span<const sample::Glance> threads) {
    // It has been written off as missed.
    if (next_slot_ && slot < *next_slot_) return;
    pass_to(slot);
    next_slot_ = slot + 1;
    ++tally_.taken;
    for (const auto& thread : threads) add_thread(slot, thread);
    last_slot_ = slot;
}

void Ledger::add_failure(Error error) {
    error_ = std::move(error);
    has_failed_ = true;
    next_slot_.reset();
}

void Ledger::pass_to(Slot slot) {
    if (!next_slot_ || slot <= *next_slot_) return;
    tally_.late += slot - *next_slot_;
    next_slot_ = slot;
}

void Ledger::add_thread(Slot slot, const sample::Glance& thread) {
    auto& account = accounts_[thread.tid];
    // What it did while it was not listed, as outside Python, is not to be charged to this stack.
    if (std::exchange(account.listed_in, slot) != last_slot_) {
        account.charged_nanoseconds.reset();
        account.read_in.reset();
    }
    account.name = thread.name;
    account.main = thread.main;

    bool counts = true;
    if (plan_.mode == ProfileMode::cpu) counts = thread.running;
    if (plan_.mode == ProfileMode::gil) counts = thread.gil;
    std::uint64_t samples = counts ? 1 : 0;
    if (plan_.mode == ProfileMode::cpu && thread.cpu_nanoseconds) samples = cpu_samples(account, thread);
    if (thread.withheld) {
        ++tally_.unread;
        return;
    }
    const auto& stack = thread.stack.empty() && thread.lacks_native ? unknown_native_stack() : thread.stack;
    if (!stack.empty() && (samples > 0 || thread.main)) {
        auto& sums = account.counts[stack];
        ++sums.seen;
        sums.samples += samples;
        if (thread.lacks_native) tally_.without_native += samples;
    }
    if (plan_.timeline && counts && !stack.empty()) add_span(account, slot, stack);
    account.read_in = slot;
}

// A thread that waits for a CPU looks like one that runs, so it is charged only the time that it has had.
std::uint64_t Ledger::cpu_samples(Account& account, const sample::Glance& thread) const {
    const std::uint64_t period = schedule_.period() / 1ns;
    const auto used = thread.cpu_nanoseconds.value_or(0) + period;
    if (!account.charged_nanoseconds || *account.charged_nanoseconds > used)
        account.charged_nanoseconds = used - (thread.running ? period : period / 2);
    if (!thread.running) return 0;
    const auto samples = (used - *account.charged_nanoseconds) / period;
    *account.charged_nanoseconds += samples * period;
    return samples;
}

void Ledger::add_span(Account& account, Slot slot, const Stack& stack) const {
    const bool bridges =
        account.read_in && (slot - *account.read_in) * schedule_.period() <= max_bridged_time;
    const auto start = schedule_.start_us(bridges ? *account.read_in + 1 : slot);
    const auto end = schedule_.start_us(slot + 1);
    auto& spans = account.spans;
    if (!spans.empty() && spans.back().end_us == start && spans.back().stack == stack)
        spans.back().end_us = end;
    else if (spans.size() < max_spans)
        spans.push_back({stack, start, end});
}

ProcessBatch Ledger::take(Slot oldest) {
    pass_to(std::min(oldest, schedule_.end()));
    ProcessBatch batch{.tally = std::exchange(tally_, {}), .error = std::exchange(error_, {})};
    for (auto& [tid, account] : accounts_) {
        if (account.counts.empty() && account.spans.empty()) continue;
        ThreadBatch thread{.tid = tid,
                           .name = account.name,
                           .main = account.main,
                           .spans = std::exchange(account.spans, {})};
        for (const auto& [stack, counts] : std::exchange(account.counts, {}))
            thread.counts.push_back({stack, counts.seen, counts.samples});
        batch.threads.push_back(std::move(thread));
    }
    std::erase_if(accounts_, [this](const auto& entry) { return entry.second.listed_in != last_slot_; });
    return batch;
}

}  // namespace ranktop::profile
