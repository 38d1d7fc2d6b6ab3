#include "fleet/fleet.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "model/host_list.hpp"

namespace ranktop::fleet {
namespace {

using namespace std::chrono_literals;
using Status = Host::Status;

constexpr std::size_t max_source_lines = 50'000;

bool may_connect(const Host& host) {
    if (host.same_as != nullptr) return false;
    if (host.status != Status::failed) return host.status == Status::unused;
    // The connector is about to send it the agent.
    if (host.stage == Host::Stage::at_shared_file && host.link != nullptr) return false;
    return Clock::now() >= host.pace.next_try();
}

}  // namespace

Fleet::Fleet(EventLoop& loop, FleetOptions options)
    : loop_(loop),
      options_(std::move(options)),
      connector_(loop, options_,
                 {.on_greeting = [this](Host& host) { greet(host); },
                  .on_reply = [this](const Host& host, const wire::Reply& reply) { take_reply(host, reply); },
                  .on_failure = [this] { maintain_soon(); }}) {
    utsname system{};
    ::uname(&system);
    Host& here = add(system.nodename);
    here.route = Route::local;
    connect(here);
}

const Host* Fleet::find(const std::string& name) const {
    // To --rsh, only our exact name is sure to mean this host.
    if (options_.rsh.empty() ? local().answers_to(name) : name == local().name) return &local();
    auto known = by_name_.find(short_host_name(name));
    // Two full names with one first part are two hosts, as the pods of a Kubernetes job may be.
    if (known != by_name_.end() && name.contains('.') &&
        (known->second->name.contains('.') || known->second == &local()) && known->second->name != name) {
        known = by_name_.find(name);
    }
    return known == by_name_.end() ? nullptr : &known->second->itself();
}

Host& Fleet::add(const std::string& name) {
    if (const auto* known = hosts_.empty() ? nullptr : find(name)) return const_cast<Host&>(*known);
    Host& host = hosts_.emplace_back();
    host.name = name;
    host.route = options_.rsh.empty() ? Route::ssh : Route::rsh;
    // ClusterShell has its own meanings for a user's name and for the colons of an address.
    if (options_.clush && !name.contains('@') && !name.contains(':')) host.route = Route::clush;
    by_name_.emplace(short_host_name(name), &host);
    by_name_.emplace(name, &host);
    return host;
}

const Host& Fleet::reach(const std::string& name) {
    Host& host = add(name);
    if (may_connect(host) && host.route != Route::srun) connect(host);
    return host;
}

std::vector<const Host*> Fleet::reach(const slurm::Allocation& allocation) {
    std::vector<const Host*> reached;
    std::vector<Host*> by_srun;
    for (const auto& node : allocation.nodes) {
        Host& host = add(node);
        reached.push_back(&host);
        if (!may_connect(host)) continue;
        // A suspended job cannot start a step.
        if ((host.route != Route::ssh && host.route != Route::srun) || allocation.state != "RUNNING") {
            connect(host);
        } else {
            host.name = node;
            by_srun.push_back(&host);
        }
    }
    if (!by_srun.empty()) {
        connector_.connect_by_srun(allocation.is_heterogeneous() ? allocation.label : allocation.id, by_srun);
        maintain_soon();
    }
    return reached;
}

void Fleet::connect(Host& host) {
    connector_.connect(host);
    maintain_soon();
}

void Fleet::greet(Host& host) {
    maintain_soon();
    Host*& first = by_machine_[host.identity->machine];
    // The local agent greets first unless the host is very slow, and then it is the one to keep.
    if (first != nullptr && first != &host && first->status == Status::ready && host.route != Route::local) {
        host.same_as = first;
        host.status = Status::unused;
        host.failure.reset();
        return;
    }
    if (first != nullptr && first != &host) {
        first->same_as = &host;
        first->status = Status::unused;
    }
    first = &host;
}

void Fleet::take_reply(const Host& host, const wire::Reply& reply) {
    add_sources(reply);
    if (reply.sequence != sequence_) maintain_soon();
    if (listener_) listener_(host, reply);
}

void Fleet::add_sources(const wire::Reply& reply) {
    for (const auto& [place, line] : reply.new_sources) {
        // The first reading is the nearest to what the job runs.
        if (sources_->contains(place) || sources_->size() >= max_source_lines) continue;
        if (sources_.use_count() > 1) sources_ = std::make_shared<SourceLines>(*sources_);
        sources_->emplace(place, line);
    }
}

void Fleet::release(const std::function<bool(const Host&)>& needed) {
    std::set<const Link*> kept;
    for (const auto& host : hosts_) {
        if (host.link != nullptr && needed(host)) kept.insert(host.link);
    }
    for (auto& host : hosts_) {
        if (host.link == nullptr ? !host.is_live() || needed(host) : kept.contains(host.link)) continue;
        host.status = Status::unused;
        host.owing_since.reset();
    }
}

std::uint64_t Fleet::ask(wire::Request request, std::function<bool(const Host&)> wanted) {
    request.sequence = ++sequence_;
    request.for_sudo_user = options_.privilege == Privilege::sudo;
    request_ = std::make_shared<const std::string>(wire::to_lines(wire::encode(request)));
    wanted_ = std::move(wanted);
    asked_at_ = Clock::now();
    for (const auto& link : connector_.links()) send_request(*link);
    return sequence_;
}

void Fleet::send_request(Link& link) {
    const bool wanted =
        !wanted_ || std::ranges::any_of(link.hosts(), [&](const Host* host) { return wanted_(*host); });
    if (request_ && wanted) link.ask(sequence_, request_);
}

bool Fleet::wait(Deadline deadline) {
    const auto is_awaited = [&](const Host& host) {
        const bool was_late = sequence_ > 1 && (host.owing_since < asked_at_ ||
                                                (host.is_connecting() && host.queued_at < asked_at_));
        return host.is_live() && host.owing_since && !was_late && host.failures == 0;
    };
    // This is asked after every read, so it goes on from the host at which it stopped.
    std::size_t next = 0;
    const auto awaits_one = [&] {
        while (next < hosts_.size() && !is_awaited(hosts_[next])) ++next;
        return next < hosts_.size();
    };
    maintain();
    return loop_.run_until(
        [&] {
            if (awaits_one()) return false;
            maintain();
            next = 0;
            return !awaits_one();
        },
        deadline);
}

// It visits every host, so the more there are, the more events share one.
void Fleet::maintain_soon() {
    if (std::exchange(is_maintenance_due_, true)) return;
    maintenance_ = loop_.at(maintained_at_ + hosts_.size() * 4us, [this] { maintain(); });
}

void Fleet::maintain() {
    for (const auto& link : connector_.links()) give_up_on_silent(*link);
    const bool some_connect = connector_.maintain();
    const auto now = Clock::now();
    for (const auto& link : connector_.links()) {
        // Under srun and clush every request goes to all, so hosts that greet together are asked together.
        if (now >= link->last_asked() + 100ms || std::ranges::none_of(link->hosts(), &Host::is_connecting))
            send_request(*link);
    }
    maintained_at_ = now;
    is_maintenance_due_ = false;
    maintenance_ = some_connect ? loop_.at(now + 50ms, [this] { maintain(); }) : EventLoop::Watch();
}

// A connection can stay open for ever to an agent that is stuck or a host that has rebooted, and TCP takes
// minutes to notice a link's return. Requests are counted too, since time also passes while we are suspended.
void Fleet::give_up_on_silent(Link& link) {
    for (auto* host : link.hosts()) {
        if (host->status != Status::ready || !host->owing_since || sequence_ < host->asked + 3) continue;
        const auto waited = Clock::now() - *host->owing_since;
        if (waited < 3 * connector_.patience_with(*host)) continue;
        link.dismiss(*host);
        host->fail(explain_silence(host->route, waited));
    }
}

}  // namespace ranktop::fleet
