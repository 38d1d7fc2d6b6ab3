#include "view/json/profile_json.hpp"

#include <cmath>

#include "base/json_writer.hpp"
#include "view/json/documents.hpp"

namespace ranktop {
namespace {

double rounded(double share) {
    return std::round(share * 1e4) / 1e4;
}

void write_counts(JsonWriter& json, std::uint64_t samples, const SampleTally& tally) {
    json.key("samples").value(samples).key("missed").value(tally.late + tally.unread);
    json.key("late").value(tally.late).key("unread").value(tally.unread);
    json.key("without_native").value(tally.without_native);
}

void write_function(JsonWriter& json, const Frame& frame) {
    json.key("kind").string(frame.kind == FrameKind::python ? "python" : "native");
    json.key("function")
        .string_or_null(frame.function)
        .key("qualified_name")
        .string_or_null(frame.qualified_name);
    json.key("file").string_or_null(frame.file).key("library").string_or_null(frame.library);
}

void write_rank(JsonWriter& json, int number, const RankProfile& rank, const RankWaiting& waiting) {
    json.open_object().key("rank").value(number).key("host").string_or_null(rank.host);
    write_counts(json, rank.samples(), rank.tally());
    json.key("waiting_share").value(waiting.share ? std::optional(rounded(*waiting.share)) : std::nullopt);
    json.key("waiting_in").string_or_null(waiting.call);
    json.key("error")
        .string_or_null(rank.own.taken == 0 && rank.error ? rank.error->text() : "")
        .close_object();
}

void write_share(JsonWriter& json, RankShare one) {
    json.open_object().key("rank").value(one.rank).key("share").value(rounded(one.share)).close_object();
}

}  // namespace

std::string profile_json(const Profile& profile, const ProfileSummary& summary,
                         std::span<const std::string> files) {
    JsonWriter json;
    json.open_object().key("schema").value(1);
    write_job(json.key("job"), profile.job);
    json.key("mode").string(to_string(profile.plan.mode));
    json.key("rate").value(profile.recorded ? std::nullopt : std::optional(profile.plan.rate));
    json.key("seconds").seconds(to_seconds(profile.duration));
    write_counts(json, profile.samples(), profile.tally());

    json.key("ranks").open_array();
    for (const auto& [number, rank] : profile.ranks)
        write_rank(json, number, rank, summary.waiting.at(number));
    json.close_array().key("functions").open_array();
    for (const auto& [function, own, total] : summary.hotspots) {
        write_function(json.open_object(), function);
        json.key("own_share").value(rounded(own)).key("total_share").value(rounded(total)).close_object();
    }
    json.close_array().key("differences").open_array();
    for (const auto& [function, least, most, median, high] : summary.differences) {
        write_function(json.open_object(), function);
        write_share(json.key("least"), least);
        write_share(json.key("most"), most);
        json.key("median_share")
            .value(rounded(median))
            .key("high_ranks")
            .string(high.to_string())
            .close_object();
    }
    json.close_array().key("files").strings(files).close_object();
    return std::move(json).take() + '\n';
}

}  // namespace ranktop
