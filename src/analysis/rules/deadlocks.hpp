#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/hang/situation.hpp"

// Rules that explain ranks which wait only for each other.
namespace ranktop::hang {

struct Deadlock {
    std::string cause;
    RankSet culprits;
    bool certain = false;
    std::string summary;  ///< A clause: `ranks 0-2 wait for each other in a cycle`.
    std::string next;
    std::vector<std::string> evidence;
    std::optional<int> first;  ///< The culprit to look at first, if not the lowest.
};

/// Asks the rules in turn. The last always answers.
Deadlock explain_knot(const Knot& knot, const Situation& situation);

/// All but the largest side, and all if several are largest.
RankSet smaller_sides(const std::vector<RankSet>& sides);

std::optional<Deadlock> gpu_fault_rule(const Knot& knot, const Situation& situation);
std::optional<Deadlock> network_rule(const Knot& knot, const Situation& situation);
std::optional<Deadlock> rendezvous_rule(const Knot& knot, const Situation& situation);
std::optional<Deadlock> tag_rule(const Knot& knot, const Situation& situation);
std::optional<Deadlock> cycle_rule(const Knot& knot, const Situation& situation);
std::optional<Deadlock> operation_rule(const Knot& knot, const Situation& situation);
std::optional<Deadlock> argument_rule(const Knot& knot, const Situation& situation);
std::optional<Deadlock> no_root_rule(const Knot& knot, const Situation& situation);

/// A rank that waits for its GPU with no collective open waits for no peer: the GPU works, or is stuck.
void reconsider_device_waits(std::vector<Standing>& standings, const Snapshot& snapshot);

/// The faults of the GPUs that the ranks use, in words.
std::vector<std::string> gpu_notes(const Situation& situation);

/// `rank 0 has tag 7 from rank 1 and wants tag 8`, if a receive has passed over a message of its peer.
std::optional<std::string> passed_over(const Party& party);

}  // namespace ranktop::hang
