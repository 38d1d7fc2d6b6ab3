#include "analysis/as_asked.hpp"

#include <algorithm>
#include <unordered_map>

namespace ranktop {
namespace {

class Stripper {
public:
    explicit Stripper(const Extras& kept) : kept_(kept) {}

    void strip(Process& process) {
        if (!kept_.tasks) process.tasks.clear();
        if (!kept_.native) strip_native_frames(process.threads);
        for (auto& thread : process.threads) {
            if (!kept_.locals) thread.variables.clear();
        }
        for (auto& child : process.children) strip(child);
    }

private:
    /// As without `--native`, a main thread that runs no Python keeps its frames, and so does a whole
    /// process.
    void strip_native_frames(std::vector<Thread>& threads) {
        const auto runs_python = [this](const Thread& thread) { return !python_part(thread.stack).empty(); };
        if (std::ranges::none_of(threads, runs_python)) return;
        std::erase_if(threads, [&](const Thread& thread) {
            return !thread.main && !thread.stack.empty() && !runs_python(thread);
        });
        for (auto& thread : threads) {
            if (!runs_python(thread)) continue;
            thread.stack = python_part(thread.stack);
            if (thread.gap.contains("native frames")) thread.gap.clear();
        }
    }

    const Stack& python_part(const Stack& stack) {
        const auto [entry, is_new] = python_parts_.try_emplace(stack);
        if (!is_new) return entry->second;
        std::vector<FrameRef> frames;
        std::ranges::copy_if(stack.frames(), std::back_inserter(frames),
                             [](const FrameRef& frame) { return frame->kind == FrameKind::python; });
        return entry->second = Stack(std::move(frames));
    }

    Extras kept_;
    std::unordered_map<Stack, Stack> python_parts_;
};

}  // namespace

Snapshot as_asked(const Snapshot& snapshot, const Extras& asked) {
    const auto& read = snapshot.extras;
    Snapshot shown = snapshot;
    shown.extras = {.native = asked.native && (read.native || read.evidence),
                    .locals = asked.locals && (read.locals || read.evidence),
                    .strings = asked.strings && read.strings,
                    .tasks = asked.tasks && read.tasks,
                    .usage = read.usage,
                    .evidence = asked.evidence && read.evidence};
    if (shown.extras == read && !read.evidence) return shown;
    Stripper stripper(shown.extras);
    for (auto& rank : shown.ranks) {
        auto process = *rank.process;
        stripper.strip(process);
        rank.process = std::make_shared<const Process>(std::move(process));
    }
    return shown;
}

}  // namespace ranktop
