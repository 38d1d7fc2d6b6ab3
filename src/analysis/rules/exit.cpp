#include <algorithm>

#include <fmt/core.h>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::string exception_text(const Raised& raised) {
    return raised.message.empty() ? raised.type : raised.type + ": " + raised.message;
}

std::optional<Cause> explain_exit(const ProcessTrack& process, Sites& sites) {
    const ThreadTrack& thread = process.threads.front();
    const auto& raised = process.process().raised;
    const auto* wait = thread.looks.back().wait;
    const bool shuts_down = thread.share([](const ThreadLook& look) {
        return look.wait != nullptr && look.wait->shape == PeerWait::Shape::shutdown;
    }) == 1;
    if (!raised && !shuts_down) return std::nullopt;
    const bool runs_python = std::ranges::any_of(thread.thread().stack.frames(), [](const FrameRef& frame) {
        return frame->kind == FrameKind::python;
    });
    // An interactive session keeps its last exception too, but there the program's own frame is outermost.
    const bool has_ended = !runs_python || runs(thread.thread().stack, "/threading.py", "_shutdown") ||
                           runs(thread.thread().stack, "", "Py_Finalize") ||
                           runs(thread.thread().stack, "", "_exit_function");
    if (raised && (shuts_down || (raised->uncaught && has_ended))) {
        return Cause{.name = "raised",
                     .grip = Grip::fixed,
                     .text = fmt::format("has raised {}, and cannot exit{}", exception_text(*raised),
                                         shuts_down ? " from " + wait->operation : ""),
                     .next = "mend the error; a rank that fails should end the whole job",
                     .site = raised->stack.empty() ? &thread.site() : &sites.of(raised->stack),
                     .proven = true};
    }
    if (!shuts_down) return std::nullopt;
    const bool was_python = !runs_python && (runs(thread.thread().stack, "", "Py_") ||
                                             process.process().command.contains("python"));
    return Cause{
        .name = "exited",
        .grip = Grip::parked,
        .text =
            (was_python ? "has left the program, by an exception or at its end, for " : "has gone on to ") +
            wait->operation,
        .next =
            was_python
                ? "look for a traceback in the job's output; 'python -m mpi4py' ends a job at the first one"
                : "find why it left out what the others wait for",
        .site = &thread.site(),
        .proven = true};
}

}  // namespace ranktop::hang
