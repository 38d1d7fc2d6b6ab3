#pragma once

#include "model/comm.hpp"
#include "model/prefetch.hpp"
#include "model/usage.hpp"

// What is known of a rank is a tree of small objects. Each level can be fetched only once the one above has
// arrived, so a pass fetches the levels of several ranks at once.
namespace ranktop {

inline constexpr int evidence_levels = 6;

inline void prefetch_level(int level, const Process& process) {
    if (level == 0) return prefetch(&process);
    if (level == 1) return prefetch(process.threads.data(), process.threads.size());
    if (process.threads.empty()) return;
    // Other threads seldom have variables of their own.
    const auto& variables = process.threads.front().variables;
    if (level == 2) return prefetch(static_cast<const char*>(variables.identity()), 48);
    if (level == 3) return prefetch(variables.pieces().data(), variables.pieces().size());
    for (const auto& piece : variables.pieces()) {
        if (level == 4) {
            prefetch(static_cast<const char*>(piece.identity()), 32);
        } else if (piece.holders() == 1) {
            prefetch(piece->data());
        }
    }
}

inline void prefetch_level(int level, const Usage& usage) {
    if (level == 0) prefetch(&usage);
    if (level == 1) prefetch(usage.gpus.data(), usage.gpus.size());
    if (level == 1) prefetch(usage.processes.data(), usage.processes.size());
    if (level != 2) return;
    for (const auto& process : usage.processes) prefetch(process.threads.data(), process.threads.size());
}

inline void prefetch_level(int level, const Comm& comm) {
    if (level == 0) prefetch(&comm);
    if (level == 1) prefetch(comm.pending.data(), comm.pending.size());
}

/// For a `Rank` or a `RankSample`.
void prefetch_evidence(int level, const auto& rank) {
    if (rank.process) prefetch_level(level, *rank.process);
    if (rank.usage) prefetch_level(level, *rank.usage);
    if (rank.comm) prefetch_level(level, *rank.comm);
}

/// For a pass that is at `rank`, one of `ranks`.
inline void prefetch_evidence_after(const Rank& rank, std::span<const Rank> ranks) {
    for (int level = 0; level < evidence_levels; ++level) {
        const std::size_t ahead = &rank - ranks.data() + evidence_levels - level;
        if (ahead < ranks.size()) prefetch_evidence(level, ranks[ahead]);
    }
}

}  // namespace ranktop
