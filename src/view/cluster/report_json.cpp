#include <algorithm>
#include <array>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "model/host_list.hpp"
#include "view/cluster/report.hpp"
#include "view/cluster/summary.hpp"
#include "view/cluster/words.hpp"

namespace ranktop::cluster {
namespace {

std::optional<Time> known(Time time) {
    return time == 0 ? std::nullopt : std::optional(time);
}

void write_hosts(JsonWriter& json, std::string_view key, std::string_view list) {
    json.key(key).strings(expand_hosts(list).value_or(std::vector<std::string>()));
}

void write_gpus(JsonWriter& json, std::span<const GpuTotals> types) {
    json.key("gpus").open_array();
    for (const auto& gpus : types) {
        const auto if_known = [&](int count) {
            return gpus.unknown == 0 ? std::optional(count) : std::nullopt;
        };
        json.open_object().key("type").string_or_null(gpus.type).key("total").value(gpus.total);
        json.key("used").value(if_known(gpus.held)).key("shared").value(if_known(gpus.shared));
        json.key("free").value(if_known(gpus.free)).key("stranded").value(if_known(gpus.stranded));
        json.key("unavailable").value(if_known(gpus.closed)).close_object();
    }
    json.close_array();
}

void write_node(JsonWriter& json, const NodeUse& use) {
    const auto& node = *use.node;
    json.open_object().key("name").string(node.name).key("state").string_or_null(node.state);
    json.key("condition").string(to_string(use.condition)).key("reason").string_or_null(node.reason);
    json.key("reservation").string_or_null(use.reservation == nullptr ? "" : use.reservation->name);
    json.key("partitions").strings(node.partitions);
    json.key("features").strings(split_words(node.features, ","));
    json.key("cpus")
        .open_object()
        .key("total")
        .value(node.cpus)
        .key("used")
        .value(node.cpus_used)
        .close_object();
    json.key("memory_bytes")
        .open_object()
        .key("total")
        .value(node.memory)
        .key("used")
        .value(node.memory_used)
        .close_object();
    write_gpus(json, totals_by_type({&use, 1}));
    json.key("gpu_jobs").open_array();
    for (const auto& slot : use.gpus) json.string_or_null(slot.job == nullptr ? "" : slot.job->id);
    json.close_array().key("shards");
    if (const int shards = total_of(node.gres, Gres::Kind::shard); shards > 0) {
        // For the node, Slurm 22.05 counts the GPUs that have shards in use, so the jobs may know of more.
        int of_jobs = 0;
        for (const auto& holding : use.holdings)
            of_jobs = std::min(of_jobs + total_of(holding.gres, Gres::Kind::shard), shards);
        const auto used = node.gres_used
                              ? std::optional(std::max(total_of(*node.gres_used, Gres::Kind::shard), of_jobs))
                              : std::nullopt;
        json.open_object().key("total").value(shards).key("used").value(used).close_object();
    } else {
        json.null();
    }
    constexpr std::array lacks{"", "cpus", "memory"};
    json.key("stranded_by").string_or_null(lacks.at(static_cast<std::size_t>(use.lack))).close_object();
}

void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis) {
    json.key("verdict")
        .string_or_null(diagnosis.verdict)
        .key("confidence")
        .string_or_null(diagnosis.confidence);
    json.key("cause").string_or_null(diagnosis.cause).key("summary").string_or_null(diagnosis.summary);
    json.key("idle_gpus").value(diagnosis.idle_gpus).key("error").string_or_null(diagnosis.error);
}

void write_job_members(JsonWriter& json, const Job& job) {
    const bool pending = job.phase == Phase::pending;
    json.key("id").string(job.id).key("raw_id").value(job.raw_id).key("tasks").value(job.tasks);
    json.key("name").string(job.name).key("user").string_or_null(job.user).key("account").string_or_null(
        job.account);
    json.key("partition")
        .string_or_null(job.partition)
        .key("qos")
        .string_or_null(job.qos)
        .key("state")
        .string(job.state);
    json.key("gpus")
        .value(job.gpus)
        .key("gpu_type")
        .string_or_null(job.gpu_type)
        .key("shards")
        .value(job.shards);
    json.key("cpus")
        .value(job.cpus)
        .key("memory_bytes")
        .value(job.memory)
        .key("node_count")
        .value(job.node_count);
    write_hosts(json, "nodes", job.nodes);
    json.key("reason")
        .string_or_null(job.reason)
        .key("reason_text")
        .string_or_null(pending ? plain_reason(job) : "");
    json.key("priority").value(job.priority).key("submit_time").value(known(job.submitted));
    json.key("start_time")
        .value(known(pending ? 0 : job.start))
        .key("expected_start")
        .value(known(pending ? job.start : 0));
    json.key("used_seconds").value(job.used_seconds).key("left_seconds").value(job.left_seconds());
}

void write_totals(JsonWriter& json, const Scene& scene) {
    write_gpus(json, scene.types);
    json.key("users").open_array();
    for (const auto& user : scene.users) {
        json.open_object()
            .key("user")
            .string_or_null(user.user)
            .key("gpus")
            .value(user.gpus)
            .key("cpus")
            .value(user.cpus);
        json.key("memory_bytes")
            .value(user.memory)
            .key("jobs")
            .value(user.running)
            .key("pending")
            .value(user.pending)
            .close_object();
    }
    json.close_array().key("groups").open_array();
    for (const auto& group : scene.groups)
        json.open_object()
            .key("name")
            .string(group.name)
            .key("gpus")
            .value(group.gpus)
            .key("cpus")
            .value(group.cpus)
            .close_object();
    json.close_array().key("limits").open_array();
    for (const auto& [qos, limit, used] : scene.limits) {
        constexpr std::array scopes{"user", "account", "all", "job"};
        json.open_object().key("qos").string(qos->name).key("scope").string(
            scopes.at(static_cast<std::size_t>(limit->scope)));
        json.key("resource")
            .string(limit->resource)
            .key("limit")
            .value(limit->most)
            .key("used")
            .value(used)
            .close_object();
    }
    json.close_array().key("reservations").open_array();
    for (const auto& reservation : scene.cluster->reservations) {
        json.open_object()
            .key("name")
            .string(reservation.name)
            .key("maintenance")
            .value(reservation.maintenance);
        json.key("start_time").value(known(reservation.start)).key("end_time").value(known(reservation.end));
        write_hosts(json, "nodes", reservation.nodes);
        json.close_object();
    }
    json.close_array();
}

void write_fit(JsonWriter& json, const Request& request, const Scene& scene) {
    const auto fit = fit_of(request, *scene.cluster, scene.nodes);
    json.key("fit").open_object().key("request").string(request.text).key("fits").value(fit.fits);
    json.key("partitions").strings(fit.partitions);
    json.key("wait_seconds").value(fit.wait_seconds).key("obstacles").open_object();
    for (const auto& [obstacle, count] : fit.obstacles) json.key(to_string(obstacle)).value(count);
    json.close_object().close_object().key("nodes").open_array();
    for (const auto& place : fit.places) write_node(json, *place.node);
    json.close_array();
}

void write_origin(JsonWriter& json, const Report& report) {
    const auto& cluster = *report.scene.cluster;
    const auto* error = report.state.error();
    json.key("schema").value(1).key("cluster").string_or_null(cluster.name);
    json.key("slurm_version").string_or_null(cluster.slurm_version).key("time").value(cluster.taken);
    json.key("age_seconds").value(std::max<Time>(report.now - cluster.taken, 0));
    json.key("stale")
        .value(report.state.stale(report.now))
        .key("error")
        .string_or_null(error == nullptr ? "" : error->cause);
    json.key("problems").strings(cluster.gaps);
}

}  // namespace

Result<> write_json(const Report& report, const Print& print) {
    JsonWriter json;
    const auto flush_beyond = [&](std::size_t size) -> Result<> {
        if (json.text().size() <= size) return {};
        RANKTOP_TRY(print(json.text()));
        json.clear();
        return {};
    };
    constexpr std::size_t piece = 1 << 16;
    write_origin(json.open_object(), report);
    if (report.request != nullptr) {
        write_fit(json, *report.request, report.scene);
    } else {
        write_totals(json, report.scene);
        json.key("nodes").open_array();
        for (const auto& use : report.scene.nodes) {
            write_node(json, use);
            RANKTOP_TRY(flush_beyond(piece));
        }
        json.close_array().key("jobs").open_array();
        for (std::size_t index = 0; index < report.jobs.size(); ++index) {
            write_job_members(json.open_object(), *report.jobs[index]);
            if (report.diagnoses != nullptr) write_diagnosis(json, (*report.diagnoses)[index]);
            json.close_object();
            RANKTOP_TRY(flush_beyond(piece));
        }
        json.close_array();
    }
    json.close_object();
    RANKTOP_TRY(flush_beyond(0));
    return print("\n");
}

}  // namespace ranktop::cluster
