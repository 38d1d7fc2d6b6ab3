#include "view/json/usage_json.hpp"

#include <cmath>

#include "base/json_writer.hpp"

namespace ranktop {
namespace {

constexpr ByMetric<std::string_view> metric_keys{{"cpu_percent", "ram_bytes", "gpu_percent", "vram_bytes",
                                                  "pss_bytes", "disk_read_bytes_per_second",
                                                  "disk_write_bytes_per_second", "threads"}};

std::optional<double> rounded(std::optional<double> value, double steps = 100) {
    return value.transform([&](double exact) { return std::round(exact * steps) / steps; });
}

void write_gauge(JsonWriter& json, std::string_view key, const Gauge& gauge) {
    json.key(key)
        .open_object()
        .key("average")
        .value(rounded(gauge.mean()))
        .key("peak")
        .value(rounded(gauge.peak()));
}

void write_rank(JsonWriter& json, const UsageRun& run, const UsageRun::RankTotals& rank,
                const ByMetric<Standing>& standings) {
    json.key("host").string_or_null(rank.host).key("pid").value(rank.pid);
    for (const auto metric : all_metrics) {
        write_gauge(json, metric_keys[metric], rank.gauges[metric]);
        json.key("share").value(rounded(run.share_of(rank, metric), 1e6));
        const auto standing = standings[metric];
        json.key("outlier").string_or_null(standing == Standing::usual  ? ""
                                           : standing == Standing::high ? "high"
                                                                        : "low");
        if (metric == Metric::ram || metric == Metric::vram)
            json.key("growth_per_second").value(rounded(rank.growth[metric], 1));
        json.close_object();
    }
}

void write_gpu(JsonWriter& json, const UsageRun::GpuTotals& gpu) {
    const auto& device = gpu.use.device;
    json.open_object()
        .key("host")
        .string(gpu.use.host)
        .key("id")
        .string(device.id)
        .key("label")
        .string(device.label);
    json.key("name").string_or_null(device.name).key("ranks").string_or_null(gpu.use.ranks.to_string());
    json.key("total_vram_bytes").value(device.memory_total_bytes);
    for (const auto& [key, gauge] : {std::pair{"gpu_percent", gpu.percent},
                                     {"vram_bytes", gpu.memory_bytes},
                                     {"device_gpu_percent", gpu.device_percent},
                                     {"device_vram_bytes", gpu.device_memory_bytes}}) {
        write_gauge(json, key, gauge);
        json.close_object();
    }
    json.key("faults").open_array();
    for (const auto& fault : device.faults) json.string(fault.text);
    json.close_array().close_object();
}

void write_command(JsonWriter& json, const CommandEnd& command) {
    json.open_object().key("status").value(command.status).key("seconds").seconds(command.seconds);
    json.key("cpu_seconds")
        .seconds(command.cpu_seconds)
        .key("peak_rss_bytes")
        .value(command.peak_rss_bytes)
        .close_object();
}

}  // namespace

std::string usage_json(const UsageRun& run, const std::optional<CommandEnd>& command,
                       std::span<const Error> problems) {
    JsonWriter json;
    const auto& job = run.job();
    json.open_object().key("schema").value(1).key("job").open_object();
    json.key("id")
        .string_or_null(job.id)
        .key("launcher")
        .string_or_null(job.launcher)
        .key("size")
        .value(job.size);
    json.key("command").string_or_null(job.command).close_object();
    json.key("samples")
        .value(run.sample_count())
        .key("seconds")
        .seconds(run.seconds())
        .key("total")
        .open_object();
    for (const auto metric : all_metrics) {
        write_gauge(json, metric_keys[metric], run.totals()[metric]);
        json.close_object();
    }
    json.close_object().key("ranks").open_array();
    const auto outliers = run.outliers();
    auto standings = outliers.begin();
    for (const auto& [number, rank] : run.ranks()) {
        write_rank(json.open_object().key("rank").value(number), run, rank, *standings++);
        json.close_object();
    }
    json.close_array().key("gpus").open_array();
    for (const auto& gpu : run.gpus()) write_gpu(json, gpu);
    json.close_array().key("exit");
    if (command)
        write_command(json, *command);
    else
        json.null();
    json.key("problems").open_array();
    for (const auto& problem : problems)
        json.open_object()
            .key("cause")
            .string(problem.cause)
            .key("remedy")
            .string_or_null(problem.remedy)
            .close_object();
    json.close_array().close_object();
    return std::move(json).take() + '\n';
}

}  // namespace ranktop
