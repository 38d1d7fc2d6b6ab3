#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "model/extras.hpp"
#include "node/native/unwind.hpp"
#include "node/procfs/task.hpp"
#include "node/python/frame_table.hpp"
#include "node/sample/glance.hpp"
#include "node/sample/source_paths.hpp"
#include "node/target/calm.hpp"
#include "node/target/hold.hpp"

namespace ranktop::sample {

/// What the threads of one process share.
/// Native frames and the whole paths of sources need files, whose mount may hang.
enum class Files { read, avoid };

struct SampledProcess {
    const procfs::ProcessDir& directory;
    target::Memory& memory;
    python::FrameTable& frames;
    native::AddressSpace space;
    Files files = Files::read;
    std::optional<python::Runtime> runtime;
    python::CodeObjects known_codes;  ///< Only from reads that were proved.
    SourcePaths paths;

    /// For a trace that was proved.
    Stack stack_of(python::Trace& trace);
};

/// Reads the stack of one thread, and accepts only a read that the thread cannot have torn.
///
/// Each `read_` method is one way to get such a read, and returns whether it did.
class ThreadReader {
public:
    ThreadReader(SampledProcess& process, std::optional<procfs::Task> task, bool is_main = false)
        : process_(&process), task_(std::move(task)), is_main_(is_main) {}

    /// Begins a sample. True if the thread has not run since its stack was read, which then still stands.
    /// A main thread that turns out to have no Python frames gets its native ones in any case.
    bool begin(std::vector<python::ThreadState> states, const Extras& extras = {});

    /// Tries the ways that take no waiting.
    void read_quietly();
    /// Tries all ways in turn, the gentlest first. If none serves, the gap says why.
    void read_running(bool may_stop, Deadline deadline);

    /// May be repeated without `begin`. It leaves out the thread's id, name and role.
    Glance glance(const GlanceOptions& options);

    /// For a thread that is asleep or stopped.
    bool read_blocked();
    /// For a thread that runs outside Python, as one does that spins in MPI: its frames must stay the same
    /// over many reads, in none of which it may hold the GIL. It gives no native frames.
    bool read_steady();
    /// It gives no native frames.
    bool read_preempted();
    enum class CalmAfter { ends, lasts };
    bool read_stopped(Deadline deadline, target::WhenRunning running = target::WhenRunning::stop,
                      CalmAfter calm = CalmAfter::ends);

    [[nodiscard]] const std::optional<procfs::Task>& task() const { return task_; }
    [[nodiscard]] const std::vector<python::ThreadState>& states() const { return states_; }
    /// Whether this sample has a stack, whole or partial.
    [[nodiscard]] bool is_read() const { return is_read_; }
    /// Whether `read_running` has nothing to add.
    [[nodiscard]] bool is_settled() const { return is_read_ && !needs_registers_; }
    [[nodiscard]] Stack stack() const { return is_read_ ? stack_ : Stack{}; }
    [[nodiscard]] const std::string& gap() const { return gap_; }
    [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }
    [[nodiscard]] std::optional<std::uint32_t> digest() const { return is_read_ ? digest_ : std::nullopt; }

private:
    /// All of one moment.
    struct Copy {
        python::Trace trace;
        std::vector<Variable> variables;
        std::optional<target::Registers> registers;  ///< Set if the native stack was copied.
    };

    void forget_reading();
    Copy copy(std::optional<target::Registers> registers = std::nullopt);
    /// False if the copy lacks what the next will have.
    bool accept(Copy& copy);
    void read_with_native_frames(bool may_stop, Deadline deadline);
    void read_python_frames(bool may_stop, Deadline deadline);
    /// Watches it until it sleeps, and is read so, or is calm enough to be stopped. False if neither comes
    /// about.
    bool read_blocked_or_calm(Deadline deadline);
    void describe_obstacle();
    /// False if there is nothing to tell of it.
    bool glance_afresh(const GlanceOptions& options, procfs::RunMark mark, Glance& seen);
    /// False if another try may do better.
    bool read_as_placed(const GlanceOptions& options, const procfs::Placement& place, Glance& seen);
    bool read_seated(const target::Seat& seat, const procfs::RunMark& mark, Glance& seen);
    [[nodiscard]] bool is_whole() const { return is_settled() && !is_torn_; }

    SampledProcess* process_;
    std::optional<procfs::Task> task_;
    bool is_main_;
    std::vector<python::ThreadState> states_;
    Extras extras_;
    std::vector<target::Address> pages_;
    native::StackCopy native_stack_;
    target::CalmWatch calm_;
    Clock::time_point last_calm_watch_;
    std::optional<procfs::RunMark> resting_mark_;  ///< Set while the stack is that of a blocked thread.
    std::optional<int> last_cpu_;
    Stack stack_;
    Stack python_stack_;  ///< Set if the native frames did not fit among these.
    std::string gap_;
    std::vector<Variable> variables_;
    std::optional<std::uint32_t> digest_;
    std::string obstacle_;  ///< Why a running thread could not be held.
    bool wants_native_ = false;
    bool has_native_ = false;
    bool awaits_cpu_ = false;  ///< Whether it was preempted, rather than blocked, at the resting mark.
    bool fits_ = true;
    bool in_python_ = false;
    bool is_read_ = false;
    bool is_torn_ = false;  ///< Whether it was caught halfway through a call, which leaves a partial stack.
    bool needs_registers_ = false;
};

}  // namespace ranktop::sample
