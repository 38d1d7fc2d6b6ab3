#include "analysis/hang/situation.hpp"

#include <algorithm>

#include "analysis/rules/deadlocks.hpp"
#include "base/breath.hpp"
#include "model/evidence_prefetch.hpp"

namespace ranktop::hang {
namespace {

int size_by_comm(const Comm* comm) {
    int size = 0;
    const auto include = [&](const auto& holders) {
        for (const auto& holder : holders) {
            if (!holder.members.empty())
                size = std::max(size, std::min(holder.members.back().last, max_job_size) + 1);
        }
    };
    if (comm != nullptr) include(comm->groups);
    if (comm != nullptr) include(comm->pending);
    return size;
}

}  // namespace

Situation::Situation(Looks all, Sites& sites)
    : looks(all), seconds(seconds_between(*all.front(), *all.back())) {
    const Snapshot& last = *looks.back();
    size = std::max(last.job.size.value_or(0), last.ranks.back().number + 1);
    standings.reserve(last.ranks.size());
    Tracker tracker(looks, sites);
    for (std::size_t i = 0; i < last.ranks.size(); ++i) {
        breathe();
        prefetch_evidence_after(last.ranks[i], last.ranks);
        standings.push_back(standing_of(tracker, i));
        // Processes chosen by pid may be only some of their job's, which their communicators then show.
        size = std::max(size, std::min(size_by_comm(last.ranks[i].comm.get()), max_job_size));
    }
    discount_shared_traffic(standings);
    reconsider_device_waits(standings, last);
    parties = form_parties(standings, size);
}

const Standing* Situation::find(int rank) const {
    const auto found = std::ranges::lower_bound(standings, rank, {}, &Standing::number);
    return found != standings.end() && found->number() == rank ? &*found : nullptr;
}

bool Situation::is_on_one_host() const {
    return std::ranges::all_of(
        standings, [this](const Standing& rank) { return rank.rank->host == standings.front().rank->host; });
}

}  // namespace ranktop::hang
