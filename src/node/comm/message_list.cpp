#include "node/comm/message_list.hpp"

#include <algorithm>

namespace ranktop::comm {
namespace {

constexpr std::size_t max_member_ranges = 1024;

/// Returns whether all that differ were kept.
bool keep_distinct(std::vector<PendingMessage>& messages) {
    std::vector<PendingMessage> kept;
    for (const int urgency : {2, 1, 0}) {
        for (const auto& message : messages) {
            const int own = message.awaited ? 2 : static_cast<int>(!message.collective.empty());
            if (own != urgency || std::ranges::find(kept, message) != kept.end()) continue;
            if (kept.size() == max_listed_messages) {
                messages = std::move(kept);
                return false;
            }
            kept.push_back(message);
        }
    }
    messages = std::move(kept);
    return true;
}

}  // namespace

std::vector<RankSet::Range> as_members(std::span<const int> ranks) {
    std::vector sorted(ranks.begin(), ranks.end());
    if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);
    if (sorted.empty() || sorted.front() < 0 || sorted.back() >= max_job_size) return {};
    RankSet set;
    for (const int rank : sorted) set.insert(rank);
    if (set.ranges().size() > max_member_ranges) return {};
    return {set.ranges().begin(), set.ranges().end()};
}

void tidy_messages(Comm& comm) {
    if (!keep_distinct(comm.pending)) comm.is_partial = true;
    if (!keep_distinct(comm.unmatched)) comm.is_partial = true;
    if (comm.is_partial) comm.gaps.emplace_back("it has more messages under way than are listed");
}

}  // namespace ranktop::comm
