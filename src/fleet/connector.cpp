#include "fleet/connector.hpp"

#include <algorithm>
#include <map>

#include "base/file_limit.hpp"

namespace ranktop::fleet {
namespace {

using namespace std::chrono_literals;
using Stage = Host::Stage;
using Status = Host::Status;

// For the terminal, output files, Slurm's commands, a hook, and the ends of a new child's pipes.
constexpr long files_kept_back = 24;
constexpr long files_of_new_link = 3;

bool is_queued(const Host* host) {
    return host->is_connecting() && host->stage == Stage::queued;
}

bool is_logging_in(const std::unique_ptr<Link>& link) {
    return (link->route() == Route::ssh || link->route() == Route::rsh) &&
           std::ranges::any_of(link->hosts(), &Host::is_connecting);
}

std::vector<std::string> names_of(const std::vector<Host*>& hosts) {
    std::vector<std::string> names;
    names.reserve(hosts.size());
    for (const auto* host : hosts) names.push_back(host->name);
    return names;
}

/// The hosts of one link share a script.
std::map<Delivery, std::vector<Host*>> by_delivery(const std::vector<Host*>& hosts) {
    std::map<Delivery, std::vector<Host*>> groups;
    for (auto* host : hosts) groups[host->delivery].push_back(host);
    return groups;
}

/// How long a link may be at a standstill before another way is tried.
Duration stall_time(Duration timeout) {
    return std::min<Duration>(timeout / 5, 5s);
}

/// Only ssh's last words are lost by this. Other programs might not live with a closed pipe.
void close_errors_of_settled(const auto& links) {
    for (const auto& link : links) {
        if (link->route() == Route::ssh && !is_logging_in(link)) link->child().close_errors();
    }
}

}  // namespace

Connector::Connector(EventLoop& loop, const FleetOptions& options, Link::Handlers handlers)
    : loop_(loop),
      options_(options),
      handlers_(std::move(handlers)),
      image_({.bytes = options.agent_image, .program = options.program}, options.other_agents) {
    raise_open_file_limit();
    const auto open = list_numbered("/proc/self/fd").value_or(std::vector<int>{});
    files_for_links_ = open_file_limit() - files_kept_back - std::ssize(open);
}

Connector::~Connector() {
    std::size_t hosts = 0;
    for (const auto& link : links_) {
        link->close();
        hosts += link->hosts().size();
    }
    const auto grace = std::ranges::any_of(links_, &Link::is_delivering) ? 2000ms : 500ms;
    const auto deadline = Clock::now() + grace + std::min<Duration>(hosts * 10ms, 3s);
    for (const auto& link : links_) link->child().wait(deadline);
    // Each would otherwise be waited for before the next is told.
    for (const auto& link : links_) link->child().terminate();
}

void Connector::connect(Host& host) {
    if (host.route == Route::srun) host.route = Route::ssh;
    host.begin_attempt();
    if (host.route == Route::local) return log_in(host);
    if (host.route == Route::clush) return for_clush_.push_back(&host);
    (host.failures == 0 ? first_tries_ : retries_).push_back(&host);
}

void Connector::connect_by_srun(const std::string& job, const std::vector<Host*>& hosts) {
    for (auto* host : hosts) {
        host->route = Route::srun;
        host->allocation = job;
        host->begin_attempt();
    }
    for (const auto& [delivery, group] : by_delivery(hosts)) {
        const auto command = srun_command(job, names_of(group), *image_.script(delivery), options_.timeout,
                                          options_.privilege);
        if (open_link(group, command, nullptr)) continue;
        for (auto* host : group) connect(*host);
    }
}

bool Connector::maintain() {
    bool connecting = false;
    // By index, as a rescue adds links.
    for (std::size_t i = 0; i < links_.size(); ++i) {  // NOLINT(modernize-loop-convert)
        Link& link = *links_[i];
        link.drop_departed();
        if (link.route() == Route::srun && !link.ever_replied()) rescue_srun(link);
        link.drop_departed();
        rescue_from_shared_file(link);
        link.drop_departed();
        connecting = expire(link) || connecting;
    }
    const auto is_idle = [](const std::unique_ptr<Link>& link) {
        return std::ranges::none_of(link->hosts(), &Host::is_live);
    };
    for (const auto& link : links_) {
        if (is_idle(link)) link->close();
    }
    const auto deadline = Clock::now() + 20ms;
    for (const auto& link : links_) {
        if (is_idle(link)) link->child().wait(deadline);
    }
    std::erase_if(links_, is_idle);

    const auto links_before = links_.size();
    start_clush();
    start_logins();
    return connecting || links_.size() > links_before;
}

Clock::time_point Connector::last_turn() const {
    return has_backlog_ ? std::max(last_turn_, Clock::now()) : last_turn_;
}

Duration Connector::patience_with(const Host& host) const {
    return options_.timeout * std::min(host.failures + 1, 6);
}

Result<> Connector::open_link(const std::vector<Host*>& hosts, const Command& command,
                              std::shared_ptr<const std::string> script) {
    auto link = std::make_unique<Link>(loop_, image_, hosts, handlers_);
    RANKTOP_TRY(link->start(command, std::move(script)));
    links_.push_back(std::move(link));
    return {};
}

void Connector::log_in(Host& host) {
    const bool is_local = host.route == Route::local;
    if (is_local && options_.privilege == Privilege::user) {
        const auto command = image_.command_here();
        if (command && open_link({&host}, *command, nullptr)) return;
    }
    const auto command = is_local ? local_shell_command(options_.privilege)
                         : host.route == Route::rsh
                             ? rsh_command(options_.rsh, host.name, options_.privilege)
                             : ssh_command(host.name, patience_with(host), options_.privilege);
    const auto opened = open_link({&host}, command, image_.script(is_local ? Delivery::sent : host.delivery));
    if (!opened) host.fail(explain_no_start(host.route, opened.error()));
}

void Connector::start_clush() {
    auto hosts = std::exchange(for_clush_, {});
    std::erase_if(hosts, std::not_fn(is_queued));
    for (const auto& [delivery, group] : by_delivery(hosts)) {
        const auto script = image_.script(delivery);
        const auto command = clush_command(names_of(group), script->size(), options_.timeout,
                                           open_file_limit(), options_.privilege);
        const auto opened = open_link(group, command, script);
        if (opened) continue;
        for (auto* host : group) host->fail(explain_no_start(Route::clush, opened.error()));
    }
}

void Connector::start_logins() {
    if (first_tries_.empty() && retries_.empty()) return;
    auto logins = std::ranges::count_if(links_, is_logging_in);
    auto spare = spare_descriptors();
    if (spare < files_of_new_link * options_.fanout) {
        close_errors_of_settled(links_);
        spare = spare_descriptors();
    }
    while (logins < options_.fanout && (spare >= files_of_new_link || logins == 0)) {
        auto& queue = first_tries_.empty() ? retries_ : first_tries_;
        if (queue.empty()) break;
        Host& host = *queue.front();
        queue.pop_front();
        if (!is_queued(&host)) continue;
        if (spare < files_of_new_link) {
            host.fail(explain_file_limit(open_file_limit()));
            continue;
        }
        if (has_backlog_ || host.failures > 0) host.owing_since = Clock::now();
        if (has_backlog_ && host.failures == 0) last_turn_ = std::max(last_turn_, Clock::now());
        log_in(host);
        if (!host.is_connecting()) continue;
        ++logins;
        spare -= files_of_new_link;
    }
    has_backlog_ = !first_tries_.empty();
}

// A login counts in full, since poll takes no more entries than there may be files, and it has three.
long Connector::spare_descriptors() const {
    long used = 0;
    for (const auto& link : links_)
        used += is_logging_in(link) ? files_of_new_link : link->child().descriptors();
    return files_for_links_ - used;
}

void Connector::connect_again(const std::vector<Host*>& hosts) {
    if (hosts.empty()) return;
    for (auto* host : hosts) host->pardon();
    if (hosts.front()->route == Route::srun)
        return connect_by_srun(std::string(hosts.front()->allocation), hosts);
    for (auto* host : hosts) connect(*host);
}

// srun forwards no input until every node has connected, so one dead node would keep the requests from all.
// The step is started again without the nodes that stay silent, and those are tried by ssh, as all are if
// srun fails outright.
void Connector::rescue_srun(const Link& link) {
    const auto is_silent = [](const Host* host) { return host->stage == Stage::called; };
    const auto patience =
        std::ranges::all_of(link.hosts(), is_silent) ? options_.timeout / 2 : stall_time(options_.timeout);
    const bool failed = std::ranges::none_of(link.hosts(), &Host::is_live);
    if (!failed && Clock::now() < link.last_progress() + patience) return;
    if (std::ranges::none_of(link.hosts(), is_silent)) return;

    std::vector<Host*> alive;
    for (auto* host : link.hosts()) {
        if (host->status == Status::unused) continue;
        if (!is_silent(host)) {
            alive.push_back(host);
            continue;
        }
        if (host->status == Status::failed) host->srun_failure = host->failure->cause;
        host->pardon();
        connect(*host);
    }
    connect_again(alive);
}

// Hosts whose mount hangs, or that could not run what is on it, are sent the agent instead. A shell that is
// stuck reads no input, and so would in time keep that from the rest of its link, which therefore move too.
void Connector::rescue_from_shared_file(const Link& link) {
    const auto is_at_file = [](const Host* host) {
        return host->stage == Stage::at_shared_file && host->status != Status::unused;
    };
    const auto is_stuck = [&](const Host* host) { return is_at_file(host) && host->is_connecting(); };
    if (std::ranges::none_of(link.hosts(), is_at_file)) return;
    if (std::ranges::any_of(link.hosts(), &Host::is_connecting) &&
        Clock::now() < link.last_progress() + stall_time(options_.timeout))
        return;
    const bool moves_all = std::ranges::any_of(link.hosts(), is_stuck);
    std::vector<Host*> moving;
    for (auto* host : link.hosts()) {
        if (is_at_file(host)) host->delivery = Delivery::sent;
        if (is_at_file(host) || (moves_all && host->is_live())) moving.push_back(host);
    }
    connect_again(moving);
}

/// Fails the hosts that have taken too long to greet. True if others are still at it.
bool Connector::expire(const Link& link) {
    // srun and clush keep queues of their own, which show only in their progress.
    const bool has_queue = std::ssize(link.hosts()) > options_.fanout;
    const auto now = Clock::now();
    bool connecting = false;
    for (auto* host : link.hosts()) {
        if (has_queue && host->failures == 0) last_turn_ = std::max(last_turn_, link.last_progress());
        if (!host->is_connecting()) continue;
        const auto since =
            has_queue ? std::max(*host->owing_since, link.last_progress()) : *host->owing_since;
        if (now - since > patience_with(*host)) host->fail(explain_silence(host->route, now - since));
        connecting = connecting || host->is_connecting();
    }
    return connecting;
}

}  // namespace ranktop::fleet
