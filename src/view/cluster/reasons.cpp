#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "view/cluster/words.hpp"

namespace ranktop::cluster {
namespace {

using Meaning = std::pair<std::string_view, std::string_view>;

std::string_view first_within(std::string_view code, std::span<const Meaning> meanings) {
    const auto found =
        std::ranges::find_if(meanings, [&](const Meaning& entry) { return code.contains(entry.first); });
    return found == meanings.end() ? "" : found->second;
}

/// Most of Slurm's codes are made of whose limit it is, on what, and per what: `QOSMaxGRESPerUser`.
std::string limit_reason(std::string_view code) {
    constexpr auto subjects = std::to_array<Meaning>({
        {"Submit", "submitted jobs"},
        {"Jobs", "running jobs"},
        {"GRES", "GPUs"},
        {"Cpu", "CPUs"},
        {"CPU", "CPUs"},
        {"Mem", "memory"},
        {"Billing", "billing"},
        {"Wall", "time"},
        {"License", "licences"},
        {"Energy", "energy"},
        {"BB", "burst buffer"},
        {"Unknown", "a resource"},
        {"Node", "nodes"},
    });
    const bool of_association = code.starts_with("Assoc");
    const auto subject = first_within(code, subjects);
    if (subject.empty() || code.contains(' ') ||
        !(of_association || code.starts_with("QOS") || code.starts_with("Max")))
        return {};
    const auto what =
        fmt::format("{}{}", subject, code.contains("Minutes") || code.contains("Mins") ? " over time" : "");
    const auto* whose = of_association ? "account" : "QOS";
    if (code.starts_with("QOSMin")) return fmt::format("asks for less than the QOS's minimum of {}", what);
    if (code.contains("PerJob") || code.contains("PerNode"))
        return fmt::format("over the {}'s limit on {} per {}", whose, what,
                           code.contains("PerJob") ? "job" : "node");
    if (code.contains("Grp")) return fmt::format("the {} is at its limit on {}", whose, what);
    return fmt::format("the {} is at the {}'s limit on {}", code.contains("PerAccount") ? "account" : "user",
                       whose, what);
}

std::string_view fixed_reason(std::string_view code) {
    static const std::map<std::string_view, std::string_view> meanings{
        {"", "not yet looked at by the scheduler"},
        {"AccountNotAllowed", "the partition does not allow its account"},
        {"AccountingPolicy", "held back by an accounting limit"},
        {"AssociationJobLimit", "the account is at its limit on jobs"},
        {"AssociationResourceLimit", "the account is at a limit on resources"},
        {"AssociationTimeLimit", "the account is at its limit on time"},
        {"BadConstraints", "no nodes can meet its constraints"},
        {"BeginTime", "waits for its --begin time"},
        {"BurstBufferResources", "waits for room in the burst buffer"},
        {"BurstBufferStageIn", "waits for its data to be staged in"},
        {"Cleaning", "requeued, and still cleaning up"},
        {"Constraints", "waits for nodes that meet its constraints"},
        {"DeadLine", "cannot end before its deadline"},
        {"DependencyNeverSatisfied", "will never start: a job that it depends on failed"},
        {"InvalidAccount", "its account is not valid"},
        {"InvalidQOS", "its QOS is not valid"},
        {"JobArrayTaskLimit", "the array runs as many tasks as it may"},
        {"JobHeldAdmin", "held by an administrator"},
        {"JobHeldUser", "held by its owner"},
        {"JobHoldMaxRequeue", "held after too many requeues"},
        {"Licenses", "waits for a licence"},
        {"MaxMemPerLimit", "asks for more memory than the partition allows"},
        {"NodeDown", "a node that it needs is down"},
        {"PartitionConfig", "asks for more than the partition has"},
        {"PartitionDown", "its partition is down"},
        {"PartitionInactive", "its partition is inactive"},
        {"PartitionNodeLimit", "its number of nodes is outside the partition's limits"},
        {"PartitionTimeLimit", "asks for more time than the partition allows"},
        {"Priority", "behind jobs of higher priority"},
        {"Prolog", "the prolog is running"},
        {"QOSJobLimit", "the QOS is at its limit on jobs"},
        {"QOSNotAllowed", "the partition does not allow its QOS"},
        {"QOSResourceLimit", "the QOS is at a limit on resources"},
        {"QOSTimeLimit", "the QOS is at its limit on time"},
        {"QOSUsageThreshold", "its fair share is too low for the QOS"},
        {"ReqNodeNotAvail", "nodes that it needs are not available"},
        {"Reservation", "waits for its reservation"},
        {"ReservationDeleted", "its reservation was deleted"},
        {"Resources", "next in line, waits for resources"},
        {"SchedDefer", "not yet looked at by the scheduler"},
    };
    if (const auto found = meanings.find(code); found != meanings.end()) return found->second;
    constexpr auto sentences = std::to_array<Meaning>({
        {"Reserved for maintenance", "would not end before the maintenance"},
        {"May be reserved", "its nodes may be reserved for another job"},
        {"Nodes required for job are", "its nodes are down, drained or kept for other jobs"},
        {"launch failed requeued held", "held after its launch failed"},
    });
    return first_within(code, sentences);
}

}  // namespace

std::string plain_reason(const Job& job) {
    const std::string_view code = job.reason;
    if (job.phase != Phase::pending) return job.reason;
    if (code == "Dependency") return "waits for " + (job.dependency.empty() ? "another job" : job.dependency);
    // The backfill scheduler plans a start, and leaves the reason to the main one.
    if (code.empty() && job.start != 0) return "waits for its planned start";
    constexpr std::string_view unavailable = "UnavailableNodes:";
    if (const auto at = code.find(unavailable); at != std::string_view::npos)
        return fmt::format("needs unavailable nodes {}", code.substr(at + unavailable.size()));
    if (const auto fixed = fixed_reason(code); !fixed.empty()) return std::string(fixed);
    const auto limit = limit_reason(code);
    return limit.empty() ? job.reason : limit;
}

}  // namespace ranktop::cluster
