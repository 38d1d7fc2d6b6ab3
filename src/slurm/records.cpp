#include "slurm/records.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/text.hpp"
#include "model/cluster_units.hpp"
#include "model/host_list.hpp"
#include "slurm/gres.hpp"

namespace ranktop::slurm {
namespace {

/// Empty for `(null)`, `N/A` and Slurm's other ways to say nothing.
std::string_view meant(std::string_view text) {
    const bool nothing =
        text == "(null)" || text == "N/A" || text == "None" || text == "none" || text == "n/a";
    return nothing ? std::string_view() : text;
}

using namespace cluster;

std::string_view first_meant(std::string_view first, std::string_view second) {
    return meant(first).empty() ? meant(second) : first;
}

/// The least of `2-4`.
int least_of(std::string_view text) {
    return parse_count(text.substr(0, text.find('-'))).value_or(0);
}

int times(int count, std::int64_t factor) {
    return static_cast<int>(
        std::min<std::int64_t>(count * std::clamp<std::int64_t>(factor, 1, max_count), max_count));
}

/// The number in `alice(1000)`, or the text itself.
std::optional<std::uint32_t> parse_owner(std::string_view text) {
    if (text.ends_with(')')) text = text.substr(0, text.size() - 1).substr(text.rfind('(') + 1);
    return parse_number<std::uint32_t>(text);
}

void read_id(const JobFields& fields, Job& job) {
    const auto number = [](std::string_view text) { return parse_number<std::uint32_t>(text).value_or(0); };
    const auto base = fields.id.substr(0, fields.id.find_first_of("_+"));
    job.raw_id = number(fields.raw_id.empty() ? base : fields.raw_id);
    auto tasks = meant(fields.array_tasks);
    if (fields.id.contains('_')) {
        job.id = fields.id;
        job.array_id = number(base);
        tasks = fields.id.substr(base.size() + 1);
    } else if (number(fields.array_id) != 0 && !tasks.empty()) {
        const bool one = parse_number<std::uint32_t>(tasks).has_value();
        job.array_id = number(fields.array_id);
        job.id.append(fields.array_id).append(one ? "_" : "_[").append(tasks).append(one ? "" : "]");
    } else if (number(fields.het_id) != 0 && !meant(fields.het_offset).empty()) {
        job.id.append(fields.het_id).append("+").append(fields.het_offset);
    } else {
        job.id = fields.id.empty() ? fields.raw_id : fields.id;
    }
    if (job.array_id != 0) job.tasks = std::max(count_numbers(tasks), 1);
}

void add_types(const std::vector<Gres>& list, std::string& types) {
    for (const auto& gres : list) {
        if (gres.kind != Gres::Kind::gpu || gres.type.empty() || gres.type == types || types.size() > 256)
            continue;
        if (std::ranges::count(split(types, ','), gres.type) == 0)
            types.append(types.empty() ? "" : ",").append(gres.type);
    }
}

/// Totals come before requests, which they may exceed, but they leave out what the site does not track.
void read_gpus(const JobFields& fields, std::string_view tres, Job& job) {
    const auto consider = [&](const std::vector<Gres>& list, std::int64_t factor) {
        if (job.gpus == 0) job.gpus = times(total_of(list, Gres::Kind::gpu), factor);
        if (job.shards == 0) job.shards = times(total_of(list, Gres::Kind::shard), factor);
        if (job.gpu_type.empty()) add_types(list, job.gpu_type);
    };
    consider(parse_gres(fields.held_gres), 1);
    consider(gres_of_tres(tres), 1);
    consider(parse_gres(fields.per_job), 1);
    consider(parse_gres(fields.per_node), job.node_count);
    consider(parse_gres(fields.per_task), std::max(least_of(fields.task_count), job.node_count));
    consider(parse_gres(fields.per_socket),
             std::int64_t{job.node_count} * std::max(least_of(fields.sockets_per_node), 1));
}

std::optional<std::uint64_t> memory_of(const JobFields& fields, std::string_view tres, const Job& job) {
    if (const auto total = parse_memory(tres_value(tres, "mem"))) return total;
    // A request for 0 is one for all that the nodes have.
    if (const auto each = parse_memory(fields.memory_per_node); each > 0U)
        return *each * std::max(job.node_count, 1);
    if (const auto each = parse_memory(fields.memory_per_cpu); each > 0U)
        return *each * std::max(job.cpus, 1);
    return std::nullopt;
}

/// Without GresUsed, the allocated TRES tell, but only if the site tracks GPUs there.
std::optional<std::vector<Gres>> gres_in_use(const NodeFields& fields, const Node& node) {
    if (!meant(fields.gres_used).empty()) return parse_gres(fields.gres_used);
    auto used = gres_of_tres(fields.tres_used);
    const bool vacant = node.cpus_used == 0 && node.memory_used.value_or(0) == 0;
    if (!used.empty() || vacant || fields.tres.contains("gres/gpu")) return used;
    return std::nullopt;
}

void add_limit(Qos& qos, Limit::Scope scope, std::string_view resource, std::optional<std::uint64_t> most) {
    if (most) qos.limits.push_back({scope, std::string(resource), *most});
}

void add_limits(Qos& qos, Limit::Scope scope, std::string_view tres, std::string_view jobs) {
    for (const auto& gres : parse_gres(tres)) {
        if (gres.kind == Gres::Kind::gpu)
            add_limit(qos, scope, gres.type.empty() ? "gpu" : "gpu:" + gres.type, gres.count);
    }
    add_limit(qos, scope, "cpu", parse_count(tres_value(tres, "cpu")));
    add_limit(qos, scope, "mem", parse_memory(tres_value(tres, "mem")));
    add_limit(qos, scope, "node", parse_count(tres_value(tres, "node")));
    add_limit(qos, scope, "jobs", parse_count(jobs));
}

/// mktime looks at the time zone's file on each call, so its answer is kept for each hour.
Time start_of_hour(std::string_view hour) {
    thread_local std::array<std::pair<std::string, Time>, 1024> known;
    auto& [text, time] = known.at(std::hash<std::string_view>{}(hour) % known.size());
    if (text == hour) return time;
    text = hour;
    std::tm parts{.tm_isdst = -1};
    return time = ::strptime(text.c_str(), "%Y-%m-%dT%H", &parts) == nullptr ? 0 : std::mktime(&parts);
}

}  // namespace

Time parse_time(std::string_view text) {
    // Slurm's "never" is the largest number of 32 bits, or the one before it.
    if (const auto seconds = parse_number<std::uint32_t>(text)) return *seconds < 0xfffffffe ? *seconds : 0;
    if (text.size() != std::string_view("2025-10-23T10:01:23").size()) return 0;
    const auto minutes = parse_number<Time>(text.substr(14, 2));
    const auto seconds = parse_number<Time>(text.substr(17, 2));
    const auto hour = start_of_hour(text.substr(0, 13));
    return hour > 0 && minutes && seconds ? hour + (*minutes * 60) + *seconds : 0;
}

Job make_record(const JobFields& fields) {
    Job job;
    read_id(fields, job);
    job.name = fields.name;
    job.user = meant(fields.user.substr(0, fields.user.find('(')));
    job.user_id = parse_owner(fields.user_id.empty() ? fields.user : fields.user_id);
    if (job.user.empty() && job.user_id) job.user = std::to_string(*job.user_id);
    job.group_id = parse_owner(fields.group_id);
    job.account = meant(fields.account);
    job.qos = meant(fields.qos);
    job.partition = meant(fields.partition);
    job.state = known_job_state(fields.state).value_or(fields.state);
    job.phase = phase_of(job.state);
    job.reason = meant(fields.reason);
    job.dependency = meant(fields.dependency);
    job.reservation = meant(fields.reservation);

    // A job that was requeued still names the nodes and resources of its last run.
    const bool pending = job.phase == Phase::pending;
    if (pending) job.expected_nodes = meant(fields.expected_nodes);
    if (!pending) job.nodes = meant(fields.nodes);
    const auto tres = pending ? first_meant(fields.requested, fields.allocated)
                              : first_meant(fields.allocated, fields.requested);
    job.node_count = least_of(first_meant(fields.node_count, tres_value(tres, "node")));
    if (job.node_count == 0) job.node_count = times(1, static_cast<std::int64_t>(count_hosts(job.nodes)));
    job.cpus = least_of(first_meant(fields.cpus, tres_value(tres, "cpu")));
    job.memory = memory_of(fields, tres, job);
    read_gpus(fields, tres, job);

    job.priority = parse_number<std::int64_t>(fields.priority);
    job.submitted = parse_time(fields.submitted);
    job.start = parse_time(fields.start);
    job.used_seconds = parse_time_span(fields.used);
    job.limit_seconds = parse_time_span(fields.limit);
    return job;
}

void set_shares(Job& job, std::vector<Share> shares) {
    if (job.phase == Phase::pending) return;
    int gpus = 0;
    int shards = 0;
    std::string types;
    for (const auto& share : shares) {
        const auto nodes = static_cast<std::int64_t>(count_hosts(share.nodes));
        gpus = std::min(gpus + times(total_of(share.gres, Gres::Kind::gpu), nodes), max_count);
        shards = std::min(shards + times(total_of(share.gres, Gres::Kind::shard), nodes), max_count);
        add_types(share.gres, types);
    }
    if (gpus > 0) job.gpus = gpus;
    if (shards > 0) job.shards = shards;
    if (!types.empty()) job.gpu_type = types;
    // Shares that leave out GPUs which the job is known to have would hide them from the map.
    if (gpus > 0 || job.gpus == 0) job.shares = std::move(shares);
}

Node make_record(const NodeFields& fields) {
    Node node{
        .name = std::string(fields.name),
        .state = plain_node_state(fields.state),
        .reason = std::string(meant(trim(fields.reason))),
        .features = std::string(meant(fields.features)),
        .version = std::string(meant(fields.version)),
        .cpus = parse_count(fields.cpus),
        .cpus_used = parse_count(fields.cpus_used.substr(0, fields.cpus_used.find('/'))),
        .memory = parse_memory(fields.memory),
        .memory_used = parse_memory(first_meant(fields.memory_used, tres_value(fields.tres_used, "mem"))),
        .system_memory = parse_memory(fields.system_memory).value_or(0),
        .gres = parse_gres(fields.gres)};
    for (const auto name : split_words(meant(fields.partitions), ",*")) node.partitions.emplace_back(name);
    if (const auto usable = parse_count(fields.usable_cpus); usable > 0 && usable < node.cpus)
        node.system_cpus = *node.cpus - *usable;
    node.gres_used = gres_in_use(fields, node);
    return node;
}

Reservation make_record(const ReservationFields& fields) {
    std::vector<std::string_view> users{meant(fields.users), meant(fields.accounts)};
    std::erase(users, "");
    return {.name = std::string(fields.name),
            .nodes = std::string(meant(fields.nodes)),
            .users = join(users, ","),
            .start = parse_time(fields.start),
            .end = parse_time(fields.end),
            .cpus = least_of(tres_value(fields.tres, "cpu")),
            .maintenance = std::ranges::count(split_words(fields.flags, ",+"), "MAINT") > 0};
}

Partition make_record(const PartitionFields& fields) {
    return {std::string(fields.name), upper_case(fields.state), std::string(meant(fields.qos)),
            parse_time_span(fields.limit)};
}

Qos make_record(const QosFields& fields) {
    Qos qos{.name = std::string(fields.name)};
    add_limits(qos, Limit::Scope::user, fields.user_tres, fields.user_jobs);
    add_limit(qos, Limit::Scope::user, "submitted", parse_count(fields.user_submitted));
    add_limits(qos, Limit::Scope::account, fields.account_tres, fields.account_jobs);
    add_limits(qos, Limit::Scope::everyone, fields.group_tres, fields.group_jobs);
    add_limits(qos, Limit::Scope::job, fields.job_tres, {});
    add_limit(qos, Limit::Scope::job, "time", parse_time_span(fields.job_time));
    return qos;
}

}  // namespace ranktop::slurm
