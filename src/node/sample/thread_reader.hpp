#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "node/procfs/task.hpp"
#include "node/python/frame_table.hpp"
#include "node/sample/source_paths.hpp"

namespace ranktop::sample {

/// What the threads of one process share.
struct PythonProcess {
    const procfs::ProcessDir& directory;
    target::Memory& memory;
    python::FrameTable& frames;
    python::Runtime runtime;
    python::CodeObjects known_codes;  ///< Only from reads that were proved.
    SourcePaths paths;
};

/// Reads the stack of one thread, and accepts only a read that the thread cannot have torn.
///
/// Each `read_` method is one way to get such a read, and returns whether it did.
class ThreadReader {
public:
    ThreadReader(PythonProcess& process, std::optional<procfs::Task> task)
        : process_(&process), task_(std::move(task)) {}

    /// Begins a sample. True if the thread has not run since its stack was read, which then still stands.
    bool begin(std::vector<python::ThreadState> states);

    /// For a thread that is asleep or stopped.
    bool read_blocked();
    /// For a thread that runs outside Python, as one does that spins in MPI: its frames must stay the same
    /// over many reads, in none of which it may hold the GIL.
    bool read_steady();
    bool read_preempted();
    bool read_stopped(Deadline deadline);

    /// Tries all ways in turn, the gentlest first. If none serves, the gap says why.
    void read_running(bool may_stop, Deadline deadline);

    [[nodiscard]] const std::optional<procfs::Task>& task() const { return task_; }
    [[nodiscard]] const std::vector<python::ThreadState>& states() const { return states_; }
    /// Whether this sample has a stack, whole or partial.
    [[nodiscard]] bool is_read() const { return is_read_; }
    [[nodiscard]] Stack stack() const { return is_read_ ? stack_ : Stack{}; }
    [[nodiscard]] const std::string& gap() const { return gap_; }

private:
    python::Trace copy();
    void accept(python::Trace& trace);
    [[nodiscard]] bool is_whole() const { return is_read_ && gap_.empty(); }

    PythonProcess* process_;
    std::optional<procfs::Task> task_;
    std::vector<python::ThreadState> states_;
    std::vector<target::Address> pages_;
    std::optional<procfs::RunMark> resting_mark_;  ///< Set while the stack is that of a blocked thread.
    Stack stack_;
    std::string gap_;
    bool is_read_ = false;
};

}  // namespace ranktop::sample
