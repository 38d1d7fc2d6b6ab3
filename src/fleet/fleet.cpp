#include "fleet/fleet.hpp"

#include <sys/utsname.h>

#include <algorithm>

#include "model/host_list.hpp"

namespace ranktop::fleet {
namespace {

using namespace std::chrono_literals;
using Status = Host::Status;

constexpr std::size_t max_source_lines = 50'000;

bool may_connect(const Host& host) {
    if (host.same_as != nullptr) return false;
    if (host.status != Status::failed) return host.status == Status::unused;
    return Clock::now() >= host.pace.next_try();
}

/// A host that is only slow gets longer at each try.
Duration patience_with(const Host& host, Duration timeout) {
    return timeout * std::min(host.failures + 1, 6);
}

bool is_live(const Host* host) {
    return host->status == Status::connecting || host->status == Status::ready;
}

}  // namespace

Fleet::Fleet(EventLoop& loop, FleetOptions options)
    : loop_(loop), options_(std::move(options)), image_(options_.agent_image) {
    raise_open_file_limit();
    utsname system{};
    ::uname(&system);
    Host& here = add(system.nodename);
    here.route = Route::local;
    connect(here);
}

Fleet::~Fleet() {
    for (const auto& link : links_) link->close();
    const auto deadline = Clock::now() + 500ms;
    for (const auto& link : links_) link->wait(deadline);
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
        if (host.route == Route::local || host.route == Route::rsh || allocation.state != "RUNNING") {
            connect(host);
        } else {
            host.name = node;
            by_srun.push_back(&host);
        }
    }
    if (!by_srun.empty())
        connect_by_srun(allocation.is_heterogeneous() ? allocation.label : allocation.id, by_srun);
    return reached;
}

void Fleet::connect(Host& host) {
    if (host.route == Route::srun) host.route = Route::ssh;
    if (host.route == Route::local && options_.privilege == Privilege::user) {
        const auto command = image_.command_here();
        if (command && open_link({&host}, *command, Link::Start::agent)) return;
    }
    const auto command = host.route == Route::local ? local_shell_command(options_.privilege)
                         : host.route == Route::rsh
                             ? rsh_command(options_.rsh, host.name, options_.privilege)
                             : ssh_command(host.name, options_.timeout, options_.privilege);
    if (const auto opened = open_link({&host}, command, Link::Start::script_on_input); !opened) {
        host.fail({opened.error().cause, host.route == Route::local
                                             ? "install it"
                                             : "install it, or give another way in with --rsh"});
    }
}

void Fleet::connect_by_srun(const std::string& job, const std::vector<Host*>& hosts) {
    std::vector<std::string> nodes;
    for (auto* host : hosts) {
        host->route = Route::srun;
        host->allocation = job;
        nodes.push_back(host->name);
    }
    if (open_link(hosts, srun_command(job, nodes, image_.script(), options_.timeout, options_.privilege),
                  Link::Start::script_as_tasks))
        return;
    for (auto* host : hosts) connect(*host);
}

Result<> Fleet::open_link(const std::vector<Host*>& hosts, const Command& command, Link::Start how) {
    // A host that is tried again may still be listed by the link that failed it.
    for (auto* host : hosts) {
        if (host->status == Status::unused) continue;
        for (const auto& link : links_) link->drop(*host);
    }
    auto link =
        std::make_unique<Link>(loop_, image_, hosts,
                               Link::Handlers{[this](Link& greeted, Host& host) { greet(greeted, host); },
                                              [this](const Host& host, const wire::Reply& reply) {
                                                  add_sources(reply);
                                                  if (listener_) listener_(host, reply);
                                              }});
    RANKTOP_TRY(link->start(command, how));
    links_.push_back(std::move(link));
    return {};
}

void Fleet::greet(Link& link, Host& host) {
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
    // Under srun every request goes to all, so the hosts that greet together are asked together, by
    // `maintain`.
    if (std::ranges::none_of(link.hosts(),
                             [](const Host* other) { return other->status == Status::connecting; })) {
        send_request(link);
    }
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
    for (const auto& link : links_) {
        if (std::ranges::any_of(link->hosts(), [&](const Host* host) { return needed(*host); })) continue;
        for (auto* host : link->hosts()) {
            host->status = Status::unused;
            host->owing_since.reset();
        }
    }
}

std::uint64_t Fleet::ask(wire::Request request, std::function<bool(const Host&)> wanted) {
    request.sequence = ++sequence_;
    request.for_sudo_user = options_.privilege == Privilege::sudo;
    request_ = std::make_shared<const std::string>(wire::to_lines(wire::encode(request)));
    wanted_ = std::move(wanted);
    asked_at_ = Clock::now();
    for (const auto& link : links_) send_request(*link);
    return sequence_;
}

void Fleet::send_request(Link& link) {
    const bool wanted =
        !wanted_ || std::ranges::any_of(link.hosts(), [&](const Host* host) { return wanted_(*host); });
    if (request_ && wanted) link.ask(sequence_, request_);
}

bool Fleet::wait(Deadline deadline) {
    const auto is_awaited = [&](const Host& host) {
        const bool was_late = sequence_ > 1 && host.owing_since < asked_at_;
        return is_live(&host) && host.owing_since && !was_late && host.failures == 0;
    };
    return loop_.run_until(
        [&] {
            maintain();
            return std::ranges::none_of(hosts_, is_awaited);
        },
        deadline);
}

void Fleet::maintain() {
    const auto now = Clock::now();
    // By index, as a rescue adds links.
    for (std::size_t i = 0; i < links_.size(); ++i) {  // NOLINT(modernize-loop-convert)
        Link& link = *links_[i];
        if (!link.hosts().empty() && link.hosts().front()->route == Route::srun && !link.ever_greeted())
            rescue_srun(link);
        give_up_on_silent(link);
        bool all_greeted = true;
        for (auto* host : link.hosts()) {
            if (host->status != Status::connecting) continue;
            all_greeted = false;
            const auto waited = now - *host->owing_since;
            if (waited > patience_with(*host, options_.timeout))
                host->fail(explain_silence(host->route, waited));
        }
        if (all_greeted || now > link.last_progress() + 200ms) send_request(link);
    }
    std::erase_if(links_, [](const std::unique_ptr<Link>& link) {
        if (std::ranges::any_of(link->hosts(), is_live)) return false;
        link->close();
        link->wait(Clock::now() + 20ms);
        return true;
    });
}

// A connection can stay open for ever to an agent that is stuck or a host that has rebooted, and TCP takes
// minutes to notice a link's return. Requests are counted too, since time also passes while we are suspended.
void Fleet::give_up_on_silent(Link& link) {
    for (auto* host : link.hosts()) {
        if (host->status != Status::ready || !host->owing_since || sequence_ < host->asked + 3) continue;
        const auto waited = Clock::now() - *host->owing_since;
        if (waited < 3 * patience_with(*host, options_.timeout)) continue;
        link.dismiss(*host);
        host->fail(explain_silence(host->route, waited));
    }
}

// srun forwards no input until every node has connected, so one dead node would keep the agent from all. The
// step is started again without the nodes that stay silent, and those are tried by ssh, as all are if srun
// fails outright.
void Fleet::rescue_srun(Link& link) {
    std::vector<Host*> alive;
    std::vector<Host*> silent;
    for (auto* host : link.hosts()) (link.has_heard_from(*host) ? alive : silent).push_back(host);
    const bool failed = std::ranges::none_of(link.hosts(), is_live);
    const auto patience = alive.empty() ? options_.timeout / 2 : std::min<Duration>(options_.timeout / 5, 5s);
    if (silent.empty() || (!failed && Clock::now() < link.last_progress() + patience)) return;

    for (auto* host : silent) {
        if (host->status == Status::failed) host->srun_failure = host->failure->cause;
        host->pardon();
        connect(*host);
    }
    for (auto* host : alive) host->pardon();
    if (!alive.empty()) connect_by_srun(alive.front()->allocation, alive);
}

}  // namespace ranktop::fleet
