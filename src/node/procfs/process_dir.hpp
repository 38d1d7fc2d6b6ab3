#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "node/procfs/stat.hpp"

namespace ranktop::procfs {

/// An open /proc/PID. Once the process is gone every read fails, even if another process takes its pid.
class ProcessDir {
public:
    static Result<ProcessDir> open(int pid);

    /// Fails with ESRCH if the pid now belongs to another process.
    static Result<ProcessDir> open(ProcessId id);

    [[nodiscard]] int pid() const { return pid_; }
    [[nodiscard]] int descriptor() const { return directory_.get(); }

    /// Reads a file below the directory: `environ`, `task/12/stat`.
    [[nodiscard]] Result<std::string> read(const std::string& name) const;
    [[nodiscard]] Result<Stat> stat() const;

    /// Empty for a zombie.
    [[nodiscard]] Result<std::vector<std::string>> arguments() const;

private:
    ProcessDir(int pid, Fd directory) : pid_(pid), directory_(std::move(directory)) {}

    int pid_;
    Fd directory_;
};

}  // namespace ranktop::procfs
