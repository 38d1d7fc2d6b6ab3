#pragma once

#include <vector>

#include "model/process.hpp"
#include "node/sample/task_finder.hpp"
#include "node/sample/thread_reader.hpp"

namespace ranktop::sample {

/// Reads all Python threads of one process, sample after sample.
class PythonReader {
public:
    explicit PythonReader(PythonProcess process) : process_(std::move(process)), tasks_(process_.directory) {}
    PythonReader(const PythonReader&) = delete;
    PythonReader& operator=(const PythonReader&) = delete;

    /// Begins a sample, and reads the threads that need no waiting for. False if the interpreter is gone.
    bool read_quiet_threads();

    [[nodiscard]] bool has_running_threads() const;
    void read_running_threads(bool may_stop, Deadline deadline);

    /// The threads that have frames or a gap, the main one first.
    [[nodiscard]] std::vector<Thread> threads() const;
    [[nodiscard]] const python::Version& version() const { return process_.runtime.version; }

private:
    struct Watched {
        ThreadReader reader;
        std::string name;
        bool gil = false;
    };

    std::optional<Watched> watch(target::PageCache& memory, const python::ThreadState& state,
                                 std::unordered_map<target::Address, Watched*>& earlier);
    void read_names();

    PythonProcess process_;
    TaskFinder tasks_;
    std::vector<Watched> threads_;
    std::vector<target::Address> list_pages_;
    std::vector<target::Address> name_pages_;
    bool list_is_whole_ = true;
    bool ran_since_naming_ = false;
    Deadline names_expire_;
};

}  // namespace ranktop::sample
