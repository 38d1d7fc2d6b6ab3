#include "cli/job/drift.hpp"

#include <set>

#include "analysis/drift/drift.hpp"
#include "analysis/drift/wording.hpp"
#include "cli/probe/gather.hpp"

namespace ranktop::cli {

Drift job_drift(Session& session, const Snapshot& snapshot, Deadline deadline) {
    return drift::drift_of(reports_of_job(session, snapshot, {.salt = random_salt()}, deadline));
}

bool wants_drift(const Verdict& verdict, const Snapshot& last) {
    return !verdict.culprits.empty() && last.job.hosts.size() > 1 && verdict.kind != Verdict::Kind::busy;
}

void add_drift(Verdict& verdict, const Drift& drift, const Snapshot& last) {
    if (!wants_drift(verdict, last)) return;
    auto text = drift::describe_drift(drift, hosts_of(verdict.culprits, last));
    if (!text.empty()) verdict.evidence.push_back(std::move(text));
}

std::vector<std::string> hosts_of(const RankSet& ranks, const Snapshot& snapshot) {
    std::set<std::string> hosts;
    for (const auto& rank : snapshot.ranks) {
        if (ranks.contains(rank.number) && !rank.host.empty()) hosts.insert(rank.host);
    }
    return {hosts.begin(), hosts.end()};
}

}  // namespace ranktop::cli
