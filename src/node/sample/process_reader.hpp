#pragma once

#include <memory>
#include <optional>

#include "node/sample/stack_reader.hpp"
#include "node/wait/wait_reader.hpp"

namespace ranktop::sample {

/// What all processes of a host share. Thread-safe.
struct SharedCaches {
    python::RuntimeFinder runtimes;
    python::FrameTable frames;
    native::ModuleFiles modules;
};

/// For a process whose reader has not returned.
Error blocked_memory_error();

/// Follows one process through its start, any exec, and its end. A sample is `read_status`, then
/// `read_quiet_threads`, then if need be `read_running_threads`; each returns all that is known so far.
class ProcessReader {
public:
    ProcessReader(ProcessId id, std::shared_ptr<SharedCaches> caches, Files files = Files::read)
        : id_(id), caches_(std::move(caches)), files_(files) {}
    ProcessReader(const ProcessReader&) = delete;
    ProcessReader& operator=(const ProcessReader&) = delete;

    /// Does not touch the process's memory, so it does not block on it. An error ends the sample.
    Process read_status();
    Process read_quiet_threads(const Extras& extras);
    [[nodiscard]] bool has_running_threads() const { return stacks_ && stacks_->has_running_threads(); }
    Process read_running_threads(bool may_stop, Deadline deadline);

    /// For a profile, in place of all those. After a listing that succeeds, `glance` may be repeated.
    Result<> list_threads(const Extras& extras);
    void glance(const GlanceOptions& options, const GlanceVisitor& visit) { stacks_->glance(options, visit); }

private:
    Result<> list_python_threads(const Extras& extras);
    Result<procfs::Stat> current_stat();
    Result<procfs::Stat> stat_of_survivor(procfs::Stat leader);
    void forget_image();
    Result<> open_memory();
    void find_python();
    Process outcome();
    [[nodiscard]] const procfs::ProcessDir& view() const { return survivor_ ? *survivor_ : *directory_; }
    [[nodiscard]] Process outline() const;

    ProcessId id_;
    std::shared_ptr<SharedCaches> caches_;
    Files files_;
    std::optional<procfs::ProcessDir> directory_;
    /// Once the main thread has ended, the memory and the files can be reached only through another.
    std::optional<procfs::ProcessDir> survivor_;
    Fd stat_file_;
    Result<procfs::Stat> stat_;

    // These last until an exec.
    std::optional<std::string> command_;
    std::optional<target::ProcessMemory> memory_;
    std::optional<StackReader> stacks_;
    wait::WaitReader waits_;
    std::vector<AsyncTask> tasks_;
    std::optional<Raised> raised_;
    std::optional<Error> python_problem_;                  ///< Why a Python that is there cannot be read.
    std::optional<std::string> code_size_without_python_;  ///< Loading a libpython would change it.
    Deadline search_again_;  ///< In any case, since a library may have been half loaded.
};

}  // namespace ranktop::sample
