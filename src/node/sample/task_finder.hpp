#pragma once

#include <optional>
#include <unordered_map>

#include "node/procfs/task.hpp"
#include "node/python/threads.hpp"

namespace ranktop::sample {

/// Finds the kernel's thread for a Python thread state, in one process, which must outlive this.
class TaskFinder {
public:
    explicit TaskFinder(const procfs::ProcessDir& process) : process_(&process) {}

    /// Nothing if the thread is gone, as all but one are after a fork, or if the C library is unknown.
    std::optional<procfs::Task> find(target::PageCache& memory, const python::ThreadState& state);

    /// Whether a thread that `find` missed is certainly gone.
    [[nodiscard]] bool is_reliable() const { return tid_offset_.has_value() || found_by_native_id_; }

private:
    std::optional<procfs::Task> open(int inner_tid);
    void list_namespace();

    const procfs::ProcessDir* process_;
    std::optional<bool> in_namespace_;
    std::unordered_map<int, int> host_tids_;  ///< By inner id, for a process in a PID namespace.
    std::optional<int> tid_offset_;           ///< Where this C library keeps the id in a `pthread_t`.
    bool found_by_native_id_ = false;
};

}  // namespace ranktop::sample
