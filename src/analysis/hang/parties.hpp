#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/hang/standing.hpp"

namespace ranktop::hang {

/// Ranks that are in one and the same wait, and whom they wait for.
struct Party {
    enum class Kind { collective, message, file_lock, device, startup, other };

    Kind kind = Kind::other;
    std::string operation;  ///< As its user knows it.
    std::string group;      ///< `group 1`, `communicator 3`. Empty for the default one, and when unknown.
    std::optional<std::uint64_t> number;  ///< Of a collective in its group.
    std::vector<const Standing*> members;
    RankSet ranks;
    std::optional<RankSet> awaited;        ///< Absent where it may be any other rank.
    std::vector<PendingMessage> messages;  ///< Of a party of one.
    bool is_read_from_memory = false;      ///< Rather than made out from stacks and variables.

    /// Whether it cannot end until every rank of its group has come. A rank may have left a gather long ago.
    [[nodiscard]] bool needs_all() const;

    /// `waits in all_reduce number 1041`. Without `in_full`, as it holds for others at the same line too.
    [[nodiscard]] std::string text(bool in_full = true) const;
};

/// The ranks that wait for peers, or for a lock that a peer holds. `size` is the job's.
std::vector<Party> form_parties(std::span<const Standing> standings, int size);

/// The collective that a waiting rank has had open for longest in that party's group, if its recorder tells.
const Collective* open_collective(const Standing& standing, const Party& party);

/// A whole-number argument of the call in which a rank waits, from the callee's variables or the caller's
/// line.
std::optional<long> argument_of(const Standing& standing, std::string_view name, int size);

}  // namespace ranktop::hang
