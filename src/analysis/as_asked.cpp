#include "analysis/as_asked.hpp"

#include <algorithm>

#include "analysis/steady_stacks.hpp"
#include "base/breath.hpp"
#include "model/packed_ranks.hpp"
#include "model/prefetch.hpp"
#include "model/stack_memo.hpp"
#include "model/steady_stack.hpp"

namespace ranktop {
namespace {

class Stripper {
public:
    explicit Stripper(const Extras& kept) : kept_(kept) {}

    /// Gives `earlier` if that is the same.
    std::shared_ptr<const Process> stripped(const Process& process,
                                            const std::shared_ptr<const Process>& earlier) {
        draft_ = process;
        strip(draft_);
        return earlier && *earlier == draft_ ? earlier : std::make_shared<const Process>(draft_);
    }

private:
    void strip(Process& process) {
        if (!kept_.tasks) process.tasks.clear();
        if (!kept_.native) strip_native_frames(process.threads);
        for (auto& thread : process.threads) {
            if (!kept_.locals) thread.variables.clear();
        }
        for (auto& child : process.children) strip(child);
    }

    /// As without `--native`, a main thread that runs no Python keeps its frames, and so does a whole
    /// process.
    void strip_native_frames(std::vector<Thread>& threads) {
        const auto runs_python = [this](const Thread& thread) { return !python_part(thread.stack).empty(); };
        if (std::ranges::none_of(threads, runs_python)) return;
        std::erase_if(threads, [&](const Thread& thread) {
            return !thread.main && !thread.stack.empty() && !runs_python(thread);
        });
        for (auto& thread : threads) {
            const auto& python = python_part(thread.stack);
            if (python.empty()) continue;
            thread.stack = python;
            if (thread.gap.contains("native frames")) thread.gap.clear();
        }
    }

    const Stack& python_part(const Stack& stack) { return python_parts_.of(stack, python_frames_of); }

    Extras kept_;
    Process draft_;
    StackMemo<Stack> python_parts_;
};

Extras shown_extras(const Extras& read, const Extras& asked) {
    const bool locals = asked.locals && (read.locals || read.evidence);
    return {.native = asked.native && (read.native || read.evidence),
            .locals = locals,
            .strings = locals && read.strings,
            .tasks = asked.tasks && read.tasks,
            .usage = read.usage,
            .evidence = asked.evidence && read.evidence};
}

bool needs_stripping(const Extras& read, const Extras& shown) {
    return read.evidence || shown != read;
}

/// Whether both have the same rank at `index`. Jobs seldom change their list of ranks.
bool lines_up(const Snapshot* earlier, const Snapshot& now, std::size_t index) {
    return earlier != nullptr && index < earlier->ranks.size() &&
           earlier->ranks[index].number == now.ranks[index].number;
}

/// Whoever read the ranks counts stillness by all frames, and starts again when native ones come or go.
void carry_stillness(const Snapshot& earlier, Snapshot& now) {
    SteadyStacks steady;
    for (std::size_t index = 0; index < now.ranks.size(); ++index) {
        breathe();
        if (!lines_up(&earlier, now, index)) continue;
        const auto& before = earlier.ranks[index];
        auto& rank = now.ranks[index];
        prefetch_after(before, earlier.ranks);
        prefetch_after(rank, now.ranks);
        const auto* was = before.process->leading_thread();
        const auto* is = rank.process->leading_thread();
        if (was == nullptr || is == nullptr || before.process->pid != rank.process->pid) continue;
        if (was->stack == is->stack || steady.of(was->stack) == steady.of(is->stack))
            rank.still_for = std::max(rank.still_for, before.still_for + (now.taken_at - earlier.taken_at));
    }
}

}  // namespace

Snapshot as_asked(const Snapshot& snapshot, const Extras& asked) {
    Snapshot shown = snapshot;
    shown.packed.reset();
    shown.extras = shown_extras(snapshot.extras, asked);
    if (!needs_stripping(snapshot.extras, shown.extras)) return shown;
    Stripper stripper(shown.extras);
    for (auto& rank : shown.ranks) rank.process = stripper.stripped(*rank.process, nullptr);
    return shown;
}

std::shared_ptr<Snapshot> AsAsked::next(const std::shared_ptr<const Snapshot>& read, const Extras& asked) {
    auto shown = std::make_shared<Snapshot>(Snapshot{.job = read->job,
                                                     .taken_at = read->taken_at,
                                                     .problems = read->problems,
                                                     .sources = read->sources,
                                                     .extras = shown_extras(read->extras, asked),
                                                     .ended = read->ended});
    // The picture would keep them alive beside those of the next look.
    const bool drops_figures = read->ranks.size() >= many_ranks && !shown->extras.usage;
    if (!drops_figures) shown->gpus = read->gpus;
    const bool strips = needs_stripping(read->extras, shown->extras);
    Stripper stripper(shown->extras);
    shown->ranks.reserve(read->ranks.size());
    for (std::size_t index = 0; index < read->ranks.size(); ++index) {
        breathe();
        const auto& [number, host, process, still_for, usage, comm] = read->ranks[index];
        prefetch_after(read->ranks[index], read->ranks);
        const bool has_earlier = lines_up(shown_.get(), *read, index);
        if (has_earlier && strips) prefetch_after(shown_->ranks[index], shown_->ranks);
        auto& rank = shown->ranks.emplace_back(number, host, process, still_for);
        if (!drops_figures) rank.usage = usage;
        if (read->ranks.size() < many_ranks) rank.comm = comm;
        if (strips)
            rank.process = stripper.stripped(*process, has_earlier ? shown_->ranks[index].process : nullptr);
    }
    if (shown_ && gaps_ == Gaps::none && shown->taken_at >= shown_->taken_at)
        carry_stillness(*shown_, *shown);
    shown_ = shown;
    return shown;
}

}  // namespace ranktop
