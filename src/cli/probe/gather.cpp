#include "cli/probe/gather.hpp"

#include <sys/random.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;
using fleet::Host;

/// Gives the number of the request.
std::uint64_t ask_and_wait(fleet::Fleet& fleet, const std::vector<const Host*>& hosts, wire::Request request,
                           const wire::ProbeOrder& order, Deadline deadline) {
    const auto patience = deadline - Clock::now();
    request.probe = wire::encode(order);
    request.want_leads = false;
    request.budget_ms = std::max(milliseconds_until(deadline) * 3 / 4, 50);
    // Others may turn out to be the same host as one of these, under another name.
    const auto sequence =
        fleet.ask(std::move(request), [wanted = std::set(hosts.begin(), hosts.end())](const Host& host) {
            return wanted.contains(&host) || host.route == fleet::Route::local;
        });
    // A slow login must not use up the time in which an agent gives up on a probe that is stuck.
    const auto has_time_left = [&](const Host* host) {
        return host->status == Host::Status::ready && host->owing_since &&
               Clock::now() < *host->owing_since + patience;
    };
    // In steps, as only waking lets the fleet give up on a host or try another route.
    while (!fleet.wait(Clock::now() + 50ms) && !fleet.loop().stopped()) {
        const bool is_overdue = Clock::now() >= std::max(deadline, fleet.last_turn() + patience);
        if (is_overdue && std::ranges::none_of(hosts, has_time_left)) break;
    }
    return sequence;
}

Result<wire::ProbeAnswer> answer_of(const Host& host, std::uint64_t sequence) {
    const auto* reply = host.reply();
    if (reply != nullptr && reply->sequence == sequence) return wire::decode_probe_answer(reply->probe);
    return std::unexpected(host.trouble().value_or(Error{"it was not reached", "check that the host is up"}));
}

Fact hole(Fact known, const Error& error) {
    known.set("error", error.cause);
    known.set("remedy", Fact::text_or_null(error.remedy));
    return known;
}

HostReport report_of(const Host& host, std::uint64_t sequence) {
    auto answer = answer_of(host, sequence);
    if (answer) return {.host = host.label(), .facts = std::move(answer->facts)};
    return {.host = host.label(), .facts = hole(Fact::record({{"hostname", host.label()}}), answer.error())};
}

/// Agents know processes, and the snapshot knows which ranks they are.
Fact numbered_ranks(Fact entries, const std::vector<const Rank*>& ranks) {
    std::map<std::string, Fact*> by_pid;
    for (auto& entry : entries.members) by_pid[entry["pid"].text] = &entry;
    auto numbered = Fact::list();
    for (const auto* rank : ranks) {
        const auto& process = *rank->process;
        const auto found = by_pid.find(std::to_string(process.pid.value_or(0)));
        auto entry = found != by_pid.end() ? std::move(*found->second)
                                           : hole(Fact::record({{"rank", {}}, {"pid", process.pid}}),
                                                  process.error.unboxed().value_or(Error{"it has ended"}));
        entry.set("rank", rank->number);
        numbered.add(std::move(entry));
    }
    return numbered;
}

}  // namespace

std::vector<HostReport> reports_of_hosts(fleet::Fleet& fleet, const std::vector<const Host*>& hosts,
                                         const wire::ProbeOrder& order, Deadline deadline) {
    const auto sequence = ask_and_wait(fleet, hosts, {}, order, deadline);
    std::vector<HostReport> reports;
    std::set<const Host*> seen;
    for (const auto* host : hosts) {
        if (seen.insert(&host->itself()).second) reports.push_back(report_of(host->itself(), sequence));
    }
    return reports;
}

std::vector<HostReport> reports_of_job(Session& session, const Snapshot& snapshot,
                                       const wire::ProbeOrder& order, Deadline deadline) {
    std::vector<std::string> names;
    std::map<std::string, std::vector<const Rank*>> ranks_on;
    for (const auto& rank : snapshot.ranks) {
        if (ranks_on[rank.host].empty()) names.push_back(rank.host);
        ranks_on[rank.host].push_back(&rank);
    }
    std::map<std::string, const Host*> by_label;
    std::vector<const Host*> hosts;
    for (const auto& host : session.fleet().hosts()) {
        if (host.same_as == nullptr && ranks_on.contains(host.label()) &&
            by_label.emplace(host.label(), &host).second)
            hosts.push_back(&host);
    }
    auto request = session.request();
    request.extras = {};
    request.may_stop = false;
    request.want_source = false;
    // They come with the exact version of a rank's Python.
    request.want_stacks = true;
    const auto sequence = ask_and_wait(session.fleet(), hosts, std::move(request), order, deadline);

    std::vector<HostReport> reports;
    for (const auto& name : names) {
        const auto& ranks = ranks_on[name];
        const auto host = by_label.find(name);
        auto report = host != by_label.end() ? report_of(*host->second, sequence)
                                             : HostReport{.host = name.empty() ? "unknown" : name};
        if (report.facts && report.answered() && !report.facts.has("ranks")) report.facts = {};
        if (!report.facts) {
            report.facts =
                hole(Fact::record({{"hostname", Fact::text_or_null(name)}}),
                     ranks.front()->process->error.unboxed().value_or(Error{"its ranks have ended"}));
        }
        if (report.answered()) report.facts.set("ranks", numbered_ranks(report.facts["ranks"], ranks));
        reports.push_back(std::move(report));
    }
    return reports;
}

void measure_clocks(fleet::Fleet& fleet, std::vector<HostReport>& reports, Deadline deadline) {
    std::map<std::string, Fact*> clocks;
    for (auto& report : reports) {
        if (report.facts["clock"]) clocks[report.host] = &report.facts.at("clock");
    }
    std::vector<const Host*> hosts;
    for (const auto& host : fleet.hosts()) {
        const auto clock = clocks.find(host.label());
        if (clock == clocks.end() || host.reply() == nullptr) continue;
        const auto known = host.route == fleet::Route::local ? Fact(0) : Fact();
        clock->second->set("offset_seconds", known);
        clock->second->set("offset_error_seconds", known);
        if (!known) hosts.push_back(&host);
    }
    if (hosts.empty()) return;
    const auto asked_at = Clock::now();
    const double time_of_day = to_seconds(WallClock::now().time_since_epoch());
    const auto sequence = ask_and_wait(fleet, hosts, {}, {.clock_only = true}, deadline);
    const auto rounded = [](double seconds) { return std::round(seconds * 1e4) / 1e4; };
    for (const auto* host : hosts) {
        const auto answer = answer_of(*host, sequence);
        if (!answer) continue;
        const double half_trip = to_seconds(host->answered_at - asked_at) / 2;
        clocks[host->label()]->set("offset_seconds",
                                   rounded(answer->clock_seconds - time_of_day - half_trip));
        clocks[host->label()]->set("offset_error_seconds", rounded(half_trip));
    }
}

std::uint64_t random_salt() {
    std::uint64_t salt = Clock::now().time_since_epoch().count();
    std::ignore = ::getrandom(&salt, sizeof salt, GRND_NONBLOCK);
    return salt;
}

}  // namespace ranktop::cli
