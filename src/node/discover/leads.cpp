#include "node/discover/leads.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "launch/allocation.hpp"
#include "launch/arguments.hpp"
#include "launch/host_files.hpp"
#include "model/host_list.hpp"
#include "node/procfs/relations.hpp"

namespace ranktop::discover {
namespace {

using Hosts = std::vector<std::string>;
using launch::Role;

void append(Hosts& hosts, const Hosts& more) {
    hosts.insert(hosts.end(), more.begin(), more.end());
}

/// A regular file that a process was given, as we can open it. Empty for anything else, such as a pipe.
std::string file_of(int pid, const std::string& name) {
    if (name.empty()) return {};
    const auto path = "/proc/" + std::to_string(pid) + (name.starts_with('/') ? "/root" : "/cwd/") + name;
    return real_path_of_file(path).empty() ? "" : path;
}

/// Host files lie on shared mounts, which may hang. Gives an empty value for as long as one does.
template <typename Read>
auto read_files_of(const HostProcess& process, Read read) {
    constexpr std::chrono::seconds patience{1};
    return GuardedReads::one(process.file_guard, std::move(read), patience)
        .value_or(std::invoke_result_t<Read>{});
}

struct LaunchFiles {
    Hosts hosts;
    std::string rankfile;
    std::vector<RankHost> placement;
};

LaunchFiles read_launch_files(int pid, const launch::LaunchPlan& plan) {
    LaunchFiles files;
    if (const auto path = file_of(pid, plan.hostfile); !path.empty())
        files.hosts = launch::read_hostfile(path).value_or(Hosts{});
    if (const auto path = file_of(pid, plan.rankfile); !path.empty()) {
        files.rankfile = real_path_of_file(path);
        files.placement = launch::read_rankfile(path).value_or(std::vector<RankHost>{});
    }
    return files;
}

void follow_variables(const HostProcess& process, Leads& leads) {
    for (const auto& claim : process.claims) {
        (is_ip_address(claim.identity.host) ? leads.peers : leads.hosts).push_back(claim.identity.host);
    }
    append(leads.hosts, launch::expand_orte_nodes(process.environment.text("OMPI_MCA_orte_node_regex")));
    // For when Slurm cannot be asked.
    append(leads.candidates, expand_hosts(process.environment.text("SLURM_JOB_NODELIST")).value_or(Hosts{}));
    if (launch::allocation_variable(process.environment).empty()) return;
    append(leads.candidates, read_files_of(process, [environment = process.environment] {
               return launch::allocated_hosts(environment).value_or(Hosts{});
           }));
}

void follow_logins(const HostProcess& starter, Leads& leads) {
    // A rank's own ssh, say to copy a checkpoint, says nothing of where the job runs.
    const auto below_launch = [](const HostProcess& process) {
        return process.claims != process.parent->claims ||
               (process.is(Role::program) && process.program.name != "pdsh");
    };
    for (const auto* process : starter.descendants(below_launch)) {
        if (!process->is(Role::remote_shell)) continue;
        if (auto host = launch::ssh_destination(process->arguments)) leads.hosts.push_back(std::move(*host));
    }
}

void follow_arguments(const HostProcess& launcher, Sighting& sighting) {
    const auto plan = launch::read_launch_plan(launcher.arguments);
    sighting.leads.hosts.push_back(plan.rendezvous.host);
    append(sighting.leads.candidates, plan.hosts);
    if (plan.hostfile.empty() && plan.rankfile.empty()) return;
    auto files =
        read_files_of(launcher, [pid = launcher.pid(), plan] { return read_launch_files(pid, plan); });
    append(sighting.leads.candidates, files.hosts);
    if (files.rankfile.empty()) return;
    sighting.rankfile = std::move(files.rankfile);
    sighting.placement = std::move(files.placement);
    for (const auto& placed : sighting.placement) sighting.leads.hosts.push_back(placed.host);
    if (!sighting.size && !sighting.placement.empty()) sighting.size = sighting.placement.back().rank + 1;
}

bool shares_our_network(const HostProcess& process) {
    const auto folder = procfs::ProcessDir::open(process.pid());
    return folder && procfs::shares_our_network(*folder);
}

std::vector<int> ports_open_to_others(const HostProcess& process,
                                      const std::vector<procfs::TcpSocket>& sockets) {
    const auto directory = procfs::ProcessDir::open(process.stat.id());
    if (!directory) return {};
    const auto inodes = procfs::socket_inodes(*directory);
    std::vector<int> ports;
    for (const auto& socket : sockets) {
        const bool open = socket.listening && (socket.address == "0.0.0.0" || !is_loopback(socket.address));
        if (open && std::ranges::binary_search(inodes, socket.inode)) ports.push_back(socket.port);
    }
    return ports;
}

/// Ranks may know their launcher by its host's name or by any of its addresses.
void add_endpoint_keys(const HostIdentity& host, int port, std::vector<std::string>& keys) {
    keys.push_back(launch::Identity{.host = host.name, .port = std::to_string(port)}.key());
    for (const auto& address : host.addresses)
        keys.push_back(launch::Identity{.host = address, .port = std::to_string(port)}.key());
}

// Every host of a job may know the whole list, which would make the viewer's work grow with the square of its
// length. So a long one goes as one entry in Slurm's notation, with this host in it, and is the same from
// all.
void keep_other_hosts(Hosts& hosts, const HostIdentity& here) {
    constexpr std::size_t longest_plain_list = 8;
    const bool is_long = hosts.size() > longest_plain_list;
    std::set<std::string> seen;
    std::erase_if(hosts, [&](const std::string& host) {
        return !is_host_name(host) || is_loopback(host) || (!is_long && here.answers_to(host)) ||
               !seen.insert(host).second;
    });
    if (is_long && !hosts.empty()) hosts = {compress_hosts(hosts)};
}

}  // namespace

void LeadFinder::extend(const LocalJob& job, Sighting& sighting) {
    for (const auto* launcher : job.launchers) follow_arguments(*launcher, sighting);
    const bool all_here = sighting.size && *sighting.size <= sighting.local_size;
    if (all_here || !shares_our_network(job.witness())) {
        sighting.leads = {};
        return;
    }
    follow_variables(job.witness(), sighting.leads);
    for (const auto* starter : job.starters()) follow_logins(*starter, sighting.leads);
    follow_sockets(job, sighting);
    std::ranges::sort(sighting.leads.peers);
    for (auto* hosts : {&sighting.leads.hosts, &sighting.leads.peers, &sighting.leads.candidates}) {
        keep_other_hosts(*hosts, host_);
    }
}

// Only connections that come in count. What the job connects out to may be anything, and we would log in
// there.
void LeadFinder::follow_sockets(const LocalJob& job, Sighting& sighting) {
    const auto* claim = job.claim();
    const bool has_store = claim != nullptr && claim->identity.site == launch::Identity::Site::first_rank &&
                           (job.tasks.contains(0) || host_.answers_to(claim->identity.host));
    auto starters = job.starters();
    std::erase_if(starters, [](const HostProcess* starter) {
        return starter->environment.empty() || starter->program.name.starts_with("slurmstepd");
    });
    const auto witness = procfs::ProcessDir::open(job.witness().stat.id());
    if (!witness || (starters.empty() && !has_store)) return;
    if (!sockets_) sockets_ = procfs::read_tcp_table(*witness);
    const auto& sockets = *sockets_;

    std::set<int> ports;
    if (has_store) ports.insert(parse_number<int>(claim->identity.port).value_or(0));
    for (const auto* starter : starters) {
        for (const int port : ports_open_to_others(*starter, sockets)) {
            ports.insert(port);
            if (starter->is(Role::launcher)) add_endpoint_keys(host_, port, sighting.keys);
        }
    }
    for (const auto& socket : sockets) {
        if (!socket.listening && ports.contains(socket.port))
            sighting.leads.peers.push_back(socket.peer_address);
    }
}

}  // namespace ranktop::discover
