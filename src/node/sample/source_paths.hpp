#pragma once

#include <string>
#include <unordered_map>

#include "node/procfs/process_dir.hpp"
#include "node/python/trace.hpp"

namespace ranktop::sample {

/// Makes one process's relative file names absolute, as `python train.py` leaves them before 3.9.
class SourcePaths {
public:
    /// Tries the process's directory, then the one it was started in. A file in neither keeps its name.
    void resolve(const procfs::ProcessDir& process, python::CodeObjects& codes);

private:
    std::unordered_map<std::string, std::string> resolved_;
};

}  // namespace ranktop::sample
