#include "analysis/profile/waiting.hpp"

#include <algorithm>

#include "analysis/hang/peer_waits.hpp"
#include "analysis/profile/share_range.hpp"

namespace ranktop {

std::vector<std::optional<std::string>> peer_waits_in(const Profile& profile) {
    std::vector<std::optional<std::string>> calls(profile.stacks.size());
    for (std::size_t id = 0; id < calls.size(); ++id) {
        auto wait = peer_wait_of(profile.stacks[id], profile.sources.get());
        // In a job that moves, a wait for its own GPU is that rank's work.
        if (wait && wait->shape != PeerWait::Shape::device) calls[id] = std::move(wait->operation);
    }
    return calls;
}

std::map<int, RankWaiting> waiting_by_rank(const Profile& profile) {
    const auto calls = peer_waits_in(profile);
    std::map<int, RankWaiting> ranks;
    for (const auto& [number, rank] : profile.ranks) {
        std::map<std::string_view, std::uint64_t> by_call;
        std::uint64_t waited = 0;
        for (const auto& [strand, stacks] : rank.strands) {
            for (const auto& [stack, counts] : stacks) {
                const auto& call = calls[stack];
                if (!strand.leads() || !call) continue;
                by_call[*call] += counts.seen;
                waited += counts.seen;
            }
        }
        auto& waiting = ranks[number];
        if (const auto seen = rank.main_seen(); seen > 0) waiting.share = share_of(waited, seen);
        if (waited > 0)
            waiting.call =
                std::ranges::max_element(by_call, {}, [](const auto& call) { return call.second; })->first;
    }
    return ranks;
}

}  // namespace ranktop
