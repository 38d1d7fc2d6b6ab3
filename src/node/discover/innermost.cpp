#include "node/discover/innermost.hpp"

#include <algorithm>

#include "launch/arguments.hpp"

namespace ranktop::discover {
namespace {

using launch::Claim;

launch::Identity hydra_identity(const HostProcess& process) {
    for (const auto* ancestor = process.parent; ancestor != nullptr; ancestor = ancestor->parent) {
        if (!ancestor->is(launch::Role::daemon)) continue;
        const auto endpoint = launch::option_value(ancestor->arguments, {"control-port"});
        if (endpoint) return launch::endpoint_identity(*endpoint);
    }
    return {};
}

/// Under `srun --pty bash` the step is only the room in which the user starts a job.
bool is_typed_into_a_step(const HostProcess& process) {
    for (const auto* ancestor = process.parent; ancestor != nullptr && !ancestor->starts_ranks();
         ancestor = ancestor->parent) {
        if (ancestor->is_interactive_shell() && ancestor->claim() != nullptr) return true;
    }
    return false;
}

struct Origin {
    int distance = 0;               ///< How many ancestors in a row have the claim too.
    bool made_by_launcher = false;  ///< Whether the next one is a launcher or its daemon.
};

Origin origin_of(const Claim& claim, const HostProcess& process) {
    Origin origin;
    const auto* ancestor = process.parent;
    for (; ancestor != nullptr && std::ranges::count(ancestor->claims, claim) > 0;
         ancestor = ancestor->parent) {
        ++origin.distance;
    }
    origin.made_by_launcher = ancestor != nullptr && ancestor->starts_ranks();
    return origin;
}

}  // namespace

std::vector<Claim> order_claims(const HostProcess& process) {
    // A wrapper hands on its variables, whether or not we may read the copy.
    if (process.environment.empty() && process.parent != nullptr &&
        process.parent->is(launch::Role::wrapper)) {
        return process.parent->claims;
    }
    auto claims = process.claims;
    if (!is_typed_into_a_step(process)) launch::drop_echoes(claims);
    for (auto& claim : claims) {
        if (claim.launcher->name == "hydra" && claim.identity.empty())
            claim.identity = hydra_identity(process);
    }
    // On a tie the table's order holds, but variables set by hand that come straight from a daemon are only
    // the user's shell's, which the launcher has passed on.
    const auto innermost = std::ranges::min_element(claims, {}, [&](const Claim& claim) {
        const auto origin = origin_of(claim, process);
        return std::pair(origin.distance, origin.made_by_launcher && claim.is_set_by_hand());
    });
    if (innermost != claims.end()) std::rotate(claims.begin(), innermost, innermost + 1);
    return claims;
}

}  // namespace ranktop::discover
