#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::optional<Cause> prompt_rule(const Subject& subject) {
    const auto& stack = subject.thread.thread().stack;
    if (runs(stack, "pdb", "interaction") || runs(stack, "/pudb/", "interaction") ||
        runs(stack, "/debugpy/", "wait_for_client"))
        return Cause{"pdb", Grip::fixed, "is at a debugger's prompt (pdb)",
                     "remove the breakpoint, or set PYTHONBREAKPOINT=0"};
    const bool reads_terminal =
        subject.waits(Wait::Kind::file_read) &&
        (subject.wait->subject.starts_with("/dev/tty") || subject.wait->subject.starts_with("/dev/pts/"));
    if (!subject.waits(Wait::Kind::stdin_read) && !reads_terminal) return std::nullopt;
    // A child's stdin is often a pipe on which it gets its work.
    return Cause{"stdin", subject.hops == 0 || reads_terminal ? Grip::fixed : Grip::idle,
                 "is " + describe(*subject.wait),
                 "answer its question, which may be buried in the job's output, or remove the prompt"};
}

}  // namespace ranktop::hang
