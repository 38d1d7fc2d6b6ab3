#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "node/procfs/process_dir.hpp"

namespace ranktop::procfs {

/// The scheduler's counters for a thread. They change whenever it leaves a CPU, but need not while it is on
/// one: equal marks prove that it did not run only if it was also seen off its CPU between them.
using RunMark = std::array<std::uint64_t, 3>;

/// The CPU time in a mark, where the kernel keeps it.
std::optional<std::uint64_t> cpu_nanoseconds_of(const RunMark& mark);

struct Placement {
    char state = 'X';  ///< As `ps` shows it: R if it is on a CPU or waits for one. X if it is gone.
    /// The CPU that it runs on, waits for or last ran on. Nothing for a real-time thread, which would not
    /// share it.
    std::optional<int> cpu;

    [[nodiscard]] bool has_ended() const { return state == 'Z' || state == 'X'; }
};

/// Where a thread that is off its CPU entered the kernel.
struct BlockedCall {
    long number = -1;  ///< Negative outside a system call, as in a page fault or a stop.
    std::array<std::uint64_t, 6> arguments{};
    std::uint64_t stack_pointer = 0;
    std::uint64_t program_counter = 0;
};

/// Parses a thread's `syscall` file. Nothing if it was running.
std::optional<BlockedCall> parse_blocked_call(std::string_view text);

/// One thread of a process, which must outlive it.
class Task {
public:
    /// Nothing if the process has no such thread.
    static std::optional<Task> open(const ProcessDir& process, int tid);

    [[nodiscard]] int tid() const { return tid_; }

    /// Nothing if the thread is gone, or the kernel keeps no counters.
    [[nodiscard]] std::optional<RunMark> run_mark() const;

    /// Present if it was asleep or stopped, and off its CPU, at some moment during the call. A state letter
    /// does not prove that, since a thread sets it before it leaves the CPU.
    [[nodiscard]] std::optional<BlockedCall> blocked_call() const;

    [[nodiscard]] Placement placement() const;
    [[nodiscard]] bool has_ended() const { return placement().has_ended(); }
    [[nodiscard]] char state_letter() const { return placement().state; }

    /// The kernel's name for it.
    [[nodiscard]] std::string name() const;

    /// The start of one of its files, or all of it. Empty on failure.
    [[nodiscard]] std::string read(std::string_view name) const;
    [[nodiscard]] std::string read_long(std::string_view name) const {
        return process_->read(path(name)).value_or("");
    }

private:
    Task(const ProcessDir& process, int tid) : process_(&process), tid_(tid) {}
    [[nodiscard]] std::string path(std::string_view name) const;

    const ProcessDir* process_;
    int tid_;
    Fd schedstat_;
    mutable Fd stat_;  ///< Kept from its first use on.
};

/// The id that a thread has in its own PID namespace.
int inner_id(const ProcessDir& process, int tid);

/// The value on the line of a `status` file that starts with `key`, such as `Uid`. Empty if there is none.
std::string_view status_field(std::string_view status, std::string_view key);

/// Reads a small file of /proc that is kept open, afresh and in one call. Empty on failure.
std::string reread(const Fd& file);

/// Descriptors from this number on are not kept, so that thousands of threads leave room for other files.
int descriptor_budget();

/// Call before starting threads. Once a process has several, each doubling of its descriptor table waits
/// for every CPU, which takes longer than reading a whole host.
void reserve_descriptors();

}  // namespace ranktop::procfs
