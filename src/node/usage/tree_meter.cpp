#include "node/usage/tree_meter.hpp"

namespace ranktop::usage {

std::optional<Usage> TreeMeter::measure(std::span<const ProcessId> members) {
    using namespace std::chrono_literals;
    Usage usage{.at_ms = static_cast<std::uint64_t>(Clock::now().time_since_epoch() / 1ms)};
    std::vector<Account> accounts;
    auto earlier = std::exchange(members_, {});
    for (const auto id : members) {
        if (members_.contains(id)) continue;
        members_.insert(earlier.extract(id));
        auto& meter = members_.try_emplace(id, id).first->second;
        if (!meter.look()) {
            members_.erase(id);
            if (id == members.front()) return std::nullopt;
            continue;
        }
        accounts.push_back(meter.account());
        usage.rss_bytes += meter.rss_bytes();
        usage.thread_count += meter.thread_count();
    }
    ledger_.update(accounts);
    usage.cpu_ms = ledger_.total().cpu_ns / 1'000'000;
    if (members_.at(members.front()).knows_io()) {
        usage.disk_read_bytes = ledger_.total().disk_read;
        usage.disk_written_bytes = ledger_.total().disk_written;
    }
    return usage;
}

std::vector<ProcessUsage> TreeMeter::evidence(const Process& rank, TcpTraffic& traffic) {
    std::vector<ProcessUsage> usages;
    const auto add = [&](const Process& process) {
        const auto member = members_.lower_bound({.pid = process.pid.value_or(0)});
        if (member != members_.end() && member->first.pid == process.pid)
            usages.push_back(member->second.evidence(process.threads, traffic));
    };
    add(rank);
    if (usages.empty()) return usages;
    for (const auto& child : rank.children) add(child);
    return usages;
}

}  // namespace ranktop::usage
