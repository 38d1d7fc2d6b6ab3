#pragma once

#include <span>
#include <string>

#include "base/error.hpp"
#include "model/cluster.hpp"

namespace ranktop::slurm {

/// The cluster that saved output of Slurm describes. Each file's format is told from its content, and `-` is
/// standard input. The cluster's time is the newest that a file states, or else that of the newest file.
Result<cluster::Cluster> read_saved_files(std::span<const std::string> paths);

}  // namespace ranktop::slurm
