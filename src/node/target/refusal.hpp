#pragma once

#include <optional>

#include "node/procfs/process_dir.hpp"

namespace ranktop::target {

/// What decides whether one process may read another.
struct AccessFacts {
    unsigned our_user = 0;
    unsigned its_user = 0;
    bool dumpable = true;
    std::optional<int> ptrace_scope;  ///< Yama's setting, where the kernel has Yama.
};

AccessFacts access_facts(const procfs::ProcessDir& process);

/// Words a read that the kernel has refused. The facts alone do not predict one: a process can opt out of
/// Yama, as MPI libraries often do.
Error explain_refusal(const AccessFacts& facts);

}  // namespace ranktop::target
