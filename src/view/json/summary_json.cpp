#include "view/json/summary_json.hpp"

#include "base/json_writer.hpp"
#include "view/json/documents.hpp"
#include "view/text/place_text.hpp"
#include "view/text/time_text.hpp"

namespace ranktop {
namespace {

void write_time(JsonWriter& json, std::string_view name, std::optional<WallClock::time_point> time) {
    json.key(name).string_or_null(time ? iso_time(*time) : "");
}

void write_states(JsonWriter& json, std::string_view name, std::span<const JobState> states,
                  std::size_t samples) {
    json.key(name).open_array();
    for (const auto& state : states) {
        json.open_object().key("count").value(state.count);
        json.key("ratio").value(static_cast<double>(state.count) / static_cast<double>(samples));
        json.key("index").value(state.first);
        write_time(json, "timestamp", state.moment.time);
        json.key("divergence_ratio").value(state.moment.divergence());
        json.key("groups").open_array();
        for (const auto& group : state.groups) {
            json.open_object().key("ranks").string(group.ranks.to_string());
            json.key("text").string(place_text(group)).key("frames").open_array();
            for (const auto& frame : group.stack.frames()) json.raw(frame_json(*frame));
            json.close_array().close_object();
        }
        json.close_array().close_object();
    }
    json.close_array();
}

void write_progress(JsonWriter& json, const Summary& summary) {
    json.key("progress").open_object();
    write_time(json, "stopped_at",
               summary.stopped ? std::optional(summary.hangs.back().begin) : std::nullopt);
    write_time(json, "last_change", summary.last_change);
    const auto verdict = summary.verdict.value_or(Verdict());
    json.key("cause").string_or_null(verdict.cause).key("summary").string_or_null(verdict.summary);
    json.key("hangs").open_array();
    for (const auto& hang : summary.hangs) {
        write_time(json.open_object(), "start", hang.begin);
        write_time(json, "judged", hang.judged);
        write_time(json, "end", hang.last);
        json.close_object();
    }
    json.close_array().close_object();
}

}  // namespace

std::string summary_json(const Summary& summary) {
    JsonWriter json;
    json.open_object().key("schema").value(1);
    write_job(json.key("job"), summary.job);
    json.key("event_count").value(summary.samples);
    write_time(json.key("time_range").open_object(), "start", summary.start);
    write_time(json, "end", summary.end);
    json.key("seconds").seconds(to_seconds(summary.end - summary.start)).close_object();
    json.key("ended").value(summary.ended);
    write_progress(json, summary);
    json.key("rank_change_counts").open_object();
    for (const auto& [rank, count] : summary.changes) json.key(std::to_string(rank)).value(count);
    json.close_object();
    write_states(json, "top_signatures", summary.commonest, summary.samples);
    write_states(json, "most_divergent", summary.most_divergent, summary.samples);
    json.key("problems").open_array();
    for (const auto& problem : summary.problems) json.string(problem.text());
    return std::move(json.close_array().close_object()).take() + '\n';
}

}  // namespace ranktop
