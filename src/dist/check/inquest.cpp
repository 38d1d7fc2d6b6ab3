#include "dist/check/inquest.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/fd.hpp"
#include "dist/meeting.hpp"
#include "model/host_list.hpp"

namespace ranktop::dist {
namespace {

using namespace std::chrono_literals;

/// So many hosts are tried by each that might have to report in rank 0's place.
constexpr std::size_t max_deputies = 8;
/// With more, not every host tries every other.
constexpr std::size_t max_hosts_in_full_mesh = 64;

/// Gives no descriptor where the attempt says nothing of the host, as when its name does not resolve.
Fd start_connecting(const std::string& host, int port, bool& unreachable) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return {};
    Fd socket(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int error = socket && ::connect(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ? errno : 0;
    ::freeaddrinfo(found);
    unreachable = error != 0 && error != ECONNREFUSED;
    return error == EINPROGRESS ? std::move(socket) : Fd();
}

/// Nothing listens on the job's port, but a host that is up refuses at once.
Hosts find_unreachable(std::span<const std::string> hosts, const std::string& own, int port) {
    raise_open_file_limit();
    std::vector<std::pair<const std::string*, Fd>> attempts;
    for (const auto& host : hosts) {
        bool unreachable = false;
        auto socket = host == own ? Fd() : start_connecting(host, port, unreachable);
        if (unreachable) attempts.emplace_back(&host, std::move(socket));
    }
    const auto deadline = Clock::now() + 1500ms;  // Linux sends a lost SYN again after a second.
    Hosts unreachable;
    for (const auto& [host, socket] : attempts) {
        pollfd event{.fd = socket.get(), .events = POLLOUT};
        int error = ETIMEDOUT;
        socklen_t size = sizeof error;
        if (socket && ::poll(&event, 1, milliseconds_until(deadline)) == 1)
            ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
        if (error != 0 && error != ECONNREFUSED) unreachable.push_back(*host);
    }
    return unreachable;
}

Hosts ranks_at_meeting(const Environment& environment, const Place& place, const char* purpose,
                       Duration patience) {
    if (place.job.empty() || !place.size) return {};
    return meet(environment, place, place.host, purpose, Clock::now() + patience)
        .value_or(Attendance{})
        .host_of_rank;
}

/// A firewall hides all hosts alike, so only some being out of reach means anything.
bool are_only_some(const Hosts& unreachable, const Hosts& hosts) {
    return !unreachable.empty() && unreachable.size() + 1 < hosts.size();
}

Hosts some_unreachable(const Hosts& hosts, const Place& place) {
    if (place.local_rank.value != 0 || hosts.size() > max_hosts_in_full_mesh) return {};
    auto unreachable = find_unreachable(hosts, place.host, port_of_job(place));
    return are_only_some(unreachable, hosts) ? unreachable : Hosts{};
}

void add_hosts(std::span<const std::string> names, Hosts& hosts) {
    std::set<std::string> known{""};
    for (const auto& host : hosts) known.insert(short_host_name(host));
    for (const auto& name : names) {
        if (known.insert(short_host_name(name)).second) hosts.push_back(name);
    }
}

/// Tries the other hosts, and decides who reports: rank 0, or the first host that others can reach in place
/// of those before it.
void try_hosts(const Place& place, Evidence& evidence) {
    const auto& order = place.hosts.is_certain() ? *place.hosts : evidence.hosts;
    const std::span before(order.begin(),
                           std::ranges::find(order, short_host_name(place.host), short_host_name));
    const bool may_report = !before.empty() && before.size() <= max_deputies;
    const bool tries =
        place.local_rank.value == 0 && (may_report || evidence.hosts.size() <= max_hosts_in_full_mesh);
    if (*place.rank != 0 && !tries) return;
    evidence.unreachable = find_unreachable(evidence.hosts, place.host, port_of_job(place));
    const auto is_unreachable = [&](const std::string& host) {
        return std::ranges::count(evidence.unreachable, short_host_name(host), short_host_name) > 0;
    };
    evidence.reports = *place.rank == 0 || (may_report && std::ranges::all_of(before, is_unreachable));
}

/// With no `ranks`, those of the hosts are meant.
Fault silent(const Evidence& evidence, Hosts hosts, RankSet ranks, std::string_view why) {
    const std::set<std::string> named(hosts.begin(), hosts.end());
    const bool all_of_theirs = ranks.empty();
    for (int rank = 0; all_of_theirs && rank < std::ssize(evidence.host_of_rank); ++rank) {
        if (named.contains(evidence.host_of_rank[rank])) ranks.insert(rank);
    }
    const bool several = hosts.empty() ? ranks.size() > 1 : hosts.size() > 1;
    const auto who =
        hosts.empty() ? (several ? "ranks " : "rank ") + ranks.to_string() : compress_hosts(hosts);
    auto summary = fmt::format("{} {} silent: {}", who, several ? "are" : "is", why);
    return {Fault::Kind::silent, std::move(hosts), std::move(ranks), std::move(summary)};
}

/// The hosts of the unheard ranks. Where nothing gives those, they are the ones on which no rank was heard.
Hosts hosts_of_unheard(const Evidence& evidence) {
    Hosts named;
    std::set<std::string> placed;
    for (int rank = 0; rank < std::ssize(evidence.host_of_rank); ++rank) {
        placed.insert(evidence.host_of_rank[rank]);
        if (evidence.unheard.contains(rank)) named.push_back(evidence.host_of_rank[rank]);
    }
    std::ranges::copy_if(evidence.hosts, std::back_inserter(named),
                         [&](const auto& host) { return !placed.contains(host); });
    Hosts hosts;
    add_hosts(named, hosts);
    return hosts;
}

}  // namespace

Hosts find_cut_off_hosts(const Environment& environment, const Place& place) {
    if (place.hosts.is_certain()) return some_unreachable(*place.hosts, place);
    if (!place.needs_meeting()) return {};
    Hosts hosts;
    add_hosts(ranks_at_meeting(environment, place, "survey", 1s), hosts);
    return some_unreachable(hosts, place);
}

Evidence hold_inquest(const Environment& environment, const Place& place, const Hosts& answered) {
    const Attendance met{ranks_at_meeting(environment, place, "inquest", *place.rank == 0 ? 2s : 3s)};
    Evidence evidence{.own_host = place.host, .host_of_rank = answered};
    evidence.host_of_rank.resize(std::max(answered.size(), met.host_of_rank.size()));
    for (std::size_t rank = 0; rank < met.host_of_rank.size(); ++rank) {
        if (!met.host_of_rank[rank].empty()) evidence.host_of_rank[rank] = met.host_of_rank[rank];
    }
    add_hosts(evidence.host_of_rank, evidence.hosts);
    if (place.hosts.is_certain() || place.fills_its_hosts()) add_hosts(*place.hosts, evidence.hosts);

    // If no other host came to the meeting, the folder may simply not be shared.
    const bool is_shared =
        place.is_on_one_host() || std::ranges::any_of(met.host_of_rank, [&](const auto& host) {
            return !host.empty() && host != place.host;
        });
    evidence.unheard = is_shared ? met.absent() : RankSet();
    if (evidence.unheard.empty()) evidence.unheard = Attendance{answered}.absent();

    try_hosts(place, evidence);

    // Where rank 0 finds nothing amiss, the hosts that do come to a second meeting.
    const bool is_puzzled = *place.rank == 0 && is_shared && evidence.hosts.size() > 2 &&
                            met.absent().empty() && evidence.unreachable.empty();
    if (is_puzzled || (!evidence.reports && are_only_some(evidence.unreachable, evidence.hosts)))
        add_hosts(ranks_at_meeting(environment, place, "estranged", is_puzzled ? 2500ms : 1500ms),
                  evidence.estranged);
    std::erase(evidence.estranged, place.host);
    return evidence;
}

std::optional<Fault> blame_silence(const Evidence& evidence) {
    const bool reaches_none =
        evidence.unreachable.size() > 1 && evidence.unreachable.size() + 1 == evidence.hosts.size();
    if (!evidence.unreachable.empty() && !reaches_none)
        return silent(evidence, evidence.unreachable, {},
                      "no connection from " + evidence.own_host + " is answered");
    if (!evidence.estranged.empty())
        return silent(evidence, evidence.estranged, {}, "some connections between them are not answered");

    const auto hosts = evidence.unheard.empty() ? Hosts{} : hosts_of_unheard(evidence);
    const bool hears_none = hosts.size() > 1 && hosts.size() + 1 == evidence.hosts.size() &&
                            std::ranges::count(hosts, evidence.own_host) == 0;
    if (hears_none || (reaches_none && evidence.unheard.empty()))
        return silent(evidence, {evidence.own_host}, {}, "it hears from none of the other hosts");
    if (evidence.unheard.empty()) return std::nullopt;
    const auto ranks = (evidence.unheard.size() > 1 ? "ranks " : "rank ") + evidence.unheard.to_string();
    return silent(evidence, hosts, evidence.unheard,
                  hosts.empty() ? "nothing was heard in time" : "nothing was heard from " + ranks);
}

}  // namespace ranktop::dist
