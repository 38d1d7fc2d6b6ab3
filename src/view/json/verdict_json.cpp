#include "view/json/verdict_json.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "model/gpu.hpp"
#include "model/usage.hpp"
#include "view/json/documents.hpp"

namespace ranktop {
namespace {

void write_place(JsonWriter& json, const std::optional<Place>& place) {
    if (!place) {
        json.null();
        return;
    }
    json.open_object().key("rank").value(place->rank);
    json.key("function").string_or_null(place->function);
    json.key("file").string_or_null(place->file);
    json.key("line").value(place->line);
    json.key("source").string_or_null(place->source).close_object();
}

void write_finding(JsonWriter& json, const Finding& finding) {
    json.open_object().key("ranks").string(finding.ranks.to_string());
    json.key("role").string(to_string(finding.role));
    json.key("text").string(finding.text);
    write_place(json.key("where"), finding.place);
    json.key("waits_for").open_array();
    for (const auto index : finding.waits_for) json.value(index);
    json.close_array().close_object();
}

/// How many of the GPUs that the ranks hold are doing nothing. Unknown if none tells.
std::optional<int> idle_gpus(const Snapshot& snapshot) {
    std::set<const Gpu*> held;
    for (const auto& rank : snapshot.ranks) {
        const auto host = snapshot.gpus.find(rank.host);
        if (!rank.usage || host == snapshot.gpus.end() || !host->second) continue;
        for (const auto& gpu : host->second->gpus) {
            if (gpu.percent && std::ranges::count(rank.usage->gpus, gpu.id, &GpuShare::gpu) != 0)
                held.insert(&gpu);
        }
    }
    if (held.empty()) return std::nullopt;
    return static_cast<int>(std::ranges::count_if(held, [](const Gpu* gpu) { return *gpu->percent < 1; }));
}

}  // namespace

std::string verdict_json(const Verdict& verdict, const Snapshot& last) {
    JsonWriter json;
    json.open_object().key("schema").value(1);
    json.key("verdict").string(to_string(verdict.kind));
    json.key("confidence").string(verdict.certain ? "certain" : "likely");
    json.key("observed_seconds").seconds(verdict.observed_seconds);
    json.key("cause").string_or_null(verdict.cause);
    json.key("culprits").open_array();
    for (const auto [first, end] : verdict.culprits.ranges()) {
        for (int rank = first; rank <= end; ++rank) json.value(rank);
    }
    json.close_array().key("summary").string(verdict.summary);
    write_place(json.key("where"), verdict.where);
    json.key("evidence").open_array();
    for (const auto& finding : verdict.findings)
        json.string(fmt::format("{} {}: {}", finding.ranks.size() == 1 ? "rank" : "ranks",
                                finding.ranks.to_string(), finding.text));
    for (const auto& note : verdict.evidence) json.string(note);
    json.close_array().key("next").string_or_null(verdict.next);
    json.key("findings").open_array();
    for (const auto& finding : verdict.findings) write_finding(json, finding);
    json.close_array().key("idle_gpus").value(idle_gpus(last));
    json.key("time").seconds(
        to_seconds(std::chrono::floor<std::chrono::milliseconds>(last.taken_at).time_since_epoch()));
    write_job(json.key("job"), last.job);
    return std::move(json.close_object()).take().append("\n");
}

}  // namespace ranktop
