#include "slurm/json_records.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "base/text.hpp"
#include "model/cluster_units.hpp"
#include "model/host_list.hpp"
#include "slurm/gres.hpp"

namespace ranktop::slurm {
namespace {

using Kind = JsonValue::Kind;

JsonValue either(JsonValue first, JsonValue second) {
    return first ? first : second;
}

/// Plain in old schemas, where the largest values stand for "none", and `{set, infinite, number}` in new
/// ones.
std::optional<std::int64_t> number_of(JsonValue value) {
    if (value.kind() == Kind::object) {
        if (value["set"].boolean() == false || value["infinite"].boolean() == true) return std::nullopt;
        value = value["number"];
    }
    auto number = value.integer();
    // Tools that rewrite JSON turn whole numbers into `2.0` or `"2"`.
    if (const auto real = value.number(); !number && real && std::abs(*real) < 1e18)
        number = std::llround(*real);
    if (const auto text = value.string()) number = parse_number<std::int64_t>(*text);
    if (number < 0 || number == 0xfffffffe || number == 0xffffffff) return std::nullopt;
    return number;
}

/// Gives values as the text that Slurm's other formats would have. It owns that text.
class Speller {
public:
    std::string_view operator()(JsonValue value) {
        if (const auto text = value.string()) return *text;
        if (value.kind() == Kind::array) {
            std::vector<std::string_view> words;
            for (const auto item : value.items()) words.push_back(trim(item.string().value_or("")));
            return keep(join(words, ","));
        }
        const auto number = number_of(value);
        return number ? keep(std::to_string(*number)) : std::string_view();
    }

    /// From `[{"type": "gres", "name": "gpu", "count": 8}]`.
    std::string_view tres(JsonValue list) {
        std::string text;
        for (const auto item : list.items()) {
            const auto name = (*this)(item["name"]);
            text.append((*this)(item["type"])).append(name.empty() ? "" : "/").append(name);
            text.append("=").append((*this)(item["count"])).append(",");
        }
        return keep(std::move(text));
    }

    std::string_view keep(std::string text) { return kept_.emplace_back(std::move(text)); }

private:
    std::deque<std::string> kept_;
};

/// Newer schemas list the base state and then flags, of which squeue shows some in its place.
std::string_view job_state_of(std::string_view states) {
    const auto words = split(states, ',');
    if (std::ranges::count(words, "COMPLETING") > 0) return "COMPLETING";
    const auto flag = std::find_if(words.begin() + 1, words.end(), cluster::known_job_state);
    return flag == words.end() ? words.front() : *flag;
}

std::vector<JsonValue> allocations_of(JsonValue resources) {
    const auto list = either(resources["nodes"]["allocation"], resources["allocated_nodes"]);
    auto items = list.items();
    for (const auto& member : list.members()) items.push_back(member.second);
    return items;
}

std::vector<cluster::Share> shares_of(JsonValue item, const cluster::Job& job) {
    const auto allocations = allocations_of(item["job_resources"]);
    const auto details = item["gres_detail"].items();
    const auto count = std::max(allocations.size(), details.size());
    if (count == 0 || count != count_hosts(job.nodes)) return {};
    const auto hosts = expand_hosts(job.nodes);
    if (!hosts || hosts->size() != count) return {};

    std::vector<cluster::Share> shares(count);
    for (std::size_t index = 0; index < count; ++index) {
        auto& share = shares[index];
        const auto node = index < allocations.size() ? allocations[index] : JsonValue();
        const auto cpus = number_of(either(node["cpus"]["count"], node["cpus"]));
        const auto memory =
            number_of(either(node["memory"]["allocated"], either(node["memory_allocated"], node["memory"])));
        share.nodes = either(node["name"], node["nodename"]).string().value_or((*hosts)[index]);
        share.cpus = cpus ? static_cast<int>(std::min<std::int64_t>(*cpus, max_count))
                          : job.cpus / static_cast<int>(count);
        share.memory = memory ? *memory * cluster::mebibyte : job.memory.value_or(0) / count;
        if (index < details.size()) share.gres = parse_gres(details[index].string().value_or(""));
    }
    return shares;
}

/// The start that a job would have had without its suspensions.
cluster::Time clock_start_of(JsonValue item) {
    const auto resumed = number_of(item["suspend_time"]).value_or(0);
    if (resumed == 0) return number_of(item["start_time"]).value_or(0);
    return resumed - number_of(item["pre_sus_time"]).value_or(0);
}

/// Nothing for a job whose clock runs.
std::optional<std::int64_t> used_seconds_of(JsonValue item, const cluster::Job& job) {
    if (job.phase == cluster::Phase::pending || job.start == 0) return 0;
    if (job.state == "SUSPENDED") return number_of(item["pre_sus_time"]).value_or(0);
    if (job.phase != cluster::Phase::ended && job.state != "COMPLETING") return std::nullopt;
    return std::max<std::int64_t>(number_of(item["end_time"]).value_or(0) - clock_start_of(item), 0);
}

Result<Record> job_of(JsonValue item) {
    Speller text;
    if (!item["job_id"] || !item["job_state"])
        return fail("this job has no job_id or no job_state",
                    "save 'squeue --json'; sacct's JSON is not read");
    const auto description = text(item["state_description"]);
    const auto pending_tasks = text(item["array_task_string"]);
    auto job = make_record(JobFields{
        .id = text(item["job_id"]),
        .array_id = text(item["array_job_id"]),
        .array_tasks = pending_tasks.empty() ? text(item["array_task_id"]) : pending_tasks,
        .het_id = text(item["het_job_id"]),
        .het_offset = text(item["het_job_offset"]),
        .name = text(item["name"]),
        .user = text(item["user_name"]),
        .user_id = text(item["user_id"]),
        .group_id = text(item["group_id"]),
        .account = text(item["account"]),
        .qos = text(item["qos"]),
        .partition = text(item["partition"]),
        .state = job_state_of(text(item["job_state"])),
        .reason = description.empty() ? text(item["state_reason"]) : description,
        .dependency = text(item["dependency"]),
        .reservation = text(item["resv_name"]),
        .nodes = text(item["nodes"]),
        .expected_nodes = text(item["scheduled_nodes"]),
        .node_count = text(item["node_count"]),
        .cpus = text(item["cpus"]),
        .task_count = text(item["tasks"]),
        .sockets_per_node = text(item["sockets_per_node"]),
        .allocated = text(item["tres_alloc_str"]),
        .requested = text(item["tres_req_str"]),
        .per_job = text(item["tres_per_job"]),
        .per_node = text(item["tres_per_node"]),
        .per_task = text(item["tres_per_task"]),
        .per_socket = text(item["tres_per_socket"]),
        .memory_per_node = text(item["memory_per_node"]),
        .memory_per_cpu = text(item["memory_per_cpu"]),
        .priority = text(item["priority"]),
        .submitted = text(item["submit_time"]),
        .start = text(item["start_time"]),
        .limit = text(item["time_limit"]),
    });
    job.used_seconds = used_seconds_of(item, job);
    set_shares(job, shares_of(item, job));
    return job;
}

Result<Record> node_of(JsonValue item) {
    Speller text;
    if (!item["name"].string() || !item["state"])
        return fail("this node has no name or no state", "save 'scontrol show node --json'");
    return make_record(NodeFields{
        .name = text(item["name"]),
        .state = text.keep(std::string(text(item["state"])).append(",").append(text(item["state_flags"]))),
        .reason = text(item["reason"]),
        .features = text(item["features"]),
        .version = text(either(item["version"], item["slurmd_version"])),
        .partitions = text(item["partitions"]),
        .cpus = text(item["cpus"]),
        .usable_cpus = text(item["effective_cpus"]),
        .cpus_used = text(item["alloc_cpus"]),
        .memory = text(item["real_memory"]),
        .system_memory = text(item["specialized_memory"]),
        .memory_used = text(item["alloc_memory"]),
        .gres = text(item["gres"]),
        .gres_used = text(item["gres_used"]),
        .tres = text(item["tres"]),
        .tres_used = text(item["tres_used"]),
    });
}

/// From 23.02 on, sinfo gives one record for all the nodes of a partition that are alike.
Result<> read_like_nodes(JsonValue item, const Sink& sink) {
    Speller text;
    const auto names = item["nodes"]["nodes"].items();
    const auto cpus_used = number_of(item["cpus"]["allocated"]);
    NodeFields fields{.state = text(item["node"]["state"]),
                      .reason = text(item["reason"]["description"]),
                      .features = text(item["features"]["total"]),
                      .partitions = text(item["partition"]["name"]),
                      .cpus = text(item["cpus"]["maximum"]),
                      .memory = text(item["memory"]["maximum"]),
                      .memory_used = text(item["memory"]["allocated"]),
                      .gres = text(item["gres"]["total"]),
                      .gres_used = text(item["gres"]["used"])};
    if (cpus_used && !names.empty())
        fields.cpus_used = text.keep(std::to_string(*cpus_used / std::ssize(names)));
    for (const auto name : names) {
        fields.name = text(name);
        RANKTOP_TRY(sink(make_record(fields)));
    }
    return {};
}

Record reservation_of(JsonValue item) {
    Speller text;
    return make_record(ReservationFields{text(item["name"]), text(item["node_list"]), text(item["users"]),
                                         text(item["accounts"]), text(item["start_time"]),
                                         text(item["end_time"]), text(item["flags"]), text(item["tres"])});
}

Record partition_of(JsonValue item) {
    Speller text;
    return make_record(PartitionFields{text(item["name"]),
                                       text(either(item["partition"]["state"], item["state"])),
                                       text(either(item["qos"]["assigned"], item["qos"])),
                                       text(either(item["maximums"]["time"], item["max_time_limit"]))});
}

Record qos_of(JsonValue item) {
    Speller text;
    const auto most = item["limits"]["max"];
    const auto running = most["jobs"]["active_jobs"]["per"];
    return make_record(QosFields{.name = text(item["name"]),
                                 .user_tres = text.tres(most["tres"]["per"]["user"]),
                                 .user_jobs = text(running["user"]),
                                 .user_submitted = text(most["jobs"]["per"]["user"]),
                                 .account_tres = text.tres(most["tres"]["per"]["account"]),
                                 .account_jobs = text(running["account"]),
                                 .group_tres = text.tres(most["tres"]["total"]),
                                 .group_jobs = text(most["active_jobs"]["count"]),
                                 .job_tres = text.tres(most["tres"]["per"]["job"]),
                                 .job_time = text(most["wall_clock"]["per"]["job"])});
}

/// The list in which a bare record would have stood.
std::string_view key_for(JsonValue item) {
    if (item["job_id"]) return "jobs";
    if (item["real_memory"] || (item["name"] && item["cpus"] && item["state"])) return "nodes";
    return item["node_list"] ? "reservations" : "";
}

}  // namespace

JsonRecordReader::JsonRecordReader(Sink sink, Facts& facts, std::size_t first_line)
    : sink_(std::move(sink)),
      facts_(facts),
      splitter_({[this](std::string_view key, JsonValue item) { return read_item(key, item); },
                 [this](JsonValue document) { return read_document(document); }},
                first_line) {}

Result<> JsonRecordReader::read_item(std::string_view key, JsonValue item) {
    if (key.empty()) key = key_for(item);
    if (key == "errors") complaint_ = either(item["error"], item["description"]).string().value_or("unknown");
    const bool had_records = std::exchange(has_records_, true);
    if (key == "jobs" || key == "nodes") {
        RANKTOP_LET(record, key == "jobs" ? job_of(item) : node_of(item));
        if (const auto* job = std::get_if<cluster::Job>(&record); job != nullptr && !job->used_seconds)
            facts_.clock_starts[job->id] = clock_start_of(item);
        return sink_(std::move(record));
    }
    if (key == "sinfo") return read_like_nodes(item, sink_);
    if (key == "reservations") return sink_(reservation_of(item));
    if (key == "partitions") return sink_(partition_of(item));
    if (key == "qos" || key == "QOS") return sink_(qos_of(item));
    has_records_ = had_records;
    return {};
}

Result<> JsonRecordReader::read_document(JsonValue document) {
    if (!key_for(document).empty()) return read_item({}, document);
    for (const auto* key : {"jobs", "nodes", "sinfo", "reservations", "partitions", "qos"})
        understood_ = understood_ || document[key].kind() == Kind::array;
    facts_.lists_jobs = facts_.lists_jobs || document["jobs"].kind() == Kind::array;
    facts_.taken = std::max(facts_.taken, parse_time(Speller()(document["last_update"])));
    const auto slurm = either(document["meta"]["slurm"], document["meta"]["Slurm"]);
    if (const auto release = slurm["release"].string()) facts_.slurm_version = *release;
    if (const auto name = slurm["cluster"].string()) facts_.cluster = *name;
    return {};
}

Result<> JsonRecordReader::finish() {
    RANKTOP_TRY(splitter_.finish());
    if (has_records_) return {};
    if (!complaint_.empty())
        return fail("it holds Slurm's error in place of an answer: " + complaint_, "save it again");
    if (understood_) return {};
    return fail("this JSON has no list of jobs, nodes, reservations, partitions or QOS",
                "save 'squeue --json' and 'scontrol show node --json'");
}

}  // namespace ranktop::slurm
