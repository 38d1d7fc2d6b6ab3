#pragma once

#include <vector>

#include "model/process.hpp"
#include "node/sample/task_finder.hpp"
#include "node/sample/thread_reader.hpp"

namespace ranktop::sample {

/// Reads all threads of one process, sample after sample. A sample is `list_python_threads`, then
/// `read_quiet_threads`, then if need be `read_running_threads`.
class StackReader {
public:
    /// `main_tid` is 0 if that thread has ended.
    StackReader(SampledProcess process, int main_tid)
        : process_(std::move(process)), main_tid_(main_tid), tasks_(process_.directory) {}
    StackReader(const StackReader&) = delete;
    StackReader& operator=(const StackReader&) = delete;

    [[nodiscard]] const std::optional<python::Runtime>& runtime() const { return process_.runtime; }
    void set_runtime(const python::Runtime& runtime) { process_.runtime = runtime; }

    /// False if there is no interpreter, in which case the runtime is forgotten.
    bool list_python_threads(const Extras& extras);

    /// Reads the threads that need no waiting for.
    void read_quiet_threads(const Extras& extras);

    [[nodiscard]] bool has_running_threads() const;
    void read_running_threads(bool may_stop, Deadline deadline);

    /// For a profile, in place of the reads. After the listing, `glance` may be repeated.
    void list_other_threads(const Extras& extras);
    void glance(const GlanceOptions& options, const GlanceVisitor& visit);

    /// The threads that have frames or a gap, the main one first.
    [[nodiscard]] std::vector<Thread> threads() const;

    /// The Python threads that have not run since the sample before, in rising order.
    [[nodiscard]] std::span<const int> rested_threads() const { return rested_; }

    std::vector<AsyncTask> read_async_tasks();
    std::optional<Raised> read_raised();

private:
    struct Watched {
        ThreadReader reader;
        std::string name;
        std::optional<bool> gil;
    };

    std::optional<Watched> watch(target::PageCache& memory, const python::ThreadState& state,
                                 std::unordered_map<target::Address, Watched*>& earlier);
    [[nodiscard]] std::vector<int> wanted_native_threads(const Extras& extras) const;
    void list_native_threads(const Extras& extras);
    void read_names();

    SampledProcess process_;
    int main_tid_;
    TaskFinder tasks_;
    std::vector<Watched> python_threads_;
    std::vector<Watched> native_threads_;  ///< Those that have no Python frames.
    std::vector<target::Address> list_pages_;
    std::vector<target::Address> name_pages_;
    std::vector<int> rested_;
    bool list_is_whole_ = true;
    bool ran_since_naming_ = false;
    Deadline names_expire_;
};

}  // namespace ranktop::sample
