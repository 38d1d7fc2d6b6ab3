#include "store/lines.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace ranktop::store {
namespace {

using std::chrono::milliseconds;

constexpr std::array<std::string_view, 5> type_names{"header", "full", "change", "index", "end"};
constexpr std::int64_t latest_ms = 7'258'118'400'000;

JsonWriter& open_line(JsonWriter& json, LineType type) {
    return json.open_object().key("type").string(type_names.at(static_cast<std::size_t>(type)));
}

std::int64_t since_epoch(WallClock::time_point time) {
    return std::chrono::floor<milliseconds>(time.time_since_epoch()).count();
}

void write_time(JsonWriter& json, WallClock::time_point time) {
    json.key("time").seconds(static_cast<double>(since_epoch(time)) / 1000);
}

Verdict::Kind verdict_of(JsonValue word) {
    using enum Verdict::Kind;
    const auto text = word.string();
    for (const auto kind : {healthy, hung, busy, slow}) {
        if (text == to_string(kind)) return kind;
    }
    return unknown;
}

int count_in(JsonValue value, int most) {
    return static_cast<int>(std::clamp<std::int64_t>(value.integer().value_or(0), 0, most));
}

/// Without parsing it, and so only for a line as we write it.
bool starts_as(std::string_view line, LineType type) {
    JsonWriter json;
    return line.starts_with(open_line(json, type).text());
}

}  // namespace

LineType type_of(JsonValue line) {
    const auto found = std::ranges::find(type_names, line["type"].string().value_or("change"));
    return static_cast<LineType>(found - type_names.begin());
}

std::string header_line() {
    JsonWriter json;
    open_line(json, LineType::header).key("format").string(format_name).key("version").value(format_version);
    return std::move(json.close_object()).take() + '\n';
}

Result<> check_version(JsonValue line) {
    const auto version = line["version"].integer();
    if (version == format_version) return {};
    if (version < format_version) return fail("the recording names no valid version of its format");
    return fail(
        fmt::format("the recording is in version {} of the format, newer than the version {} that this "
                    "ranktop reads",
                    *version, format_version),
        "use a newer ranktop");
}

std::optional<WallClock::time_point> time_of(JsonValue seconds) {
    const auto ms = seconds.number().value_or(-1) * 1000;
    if (ms < 0 || ms > latest_ms) return std::nullopt;
    return WallClock::time_point(milliseconds(std::llround(ms)));
}

std::int64_t milliseconds_between(WallClock::time_point earlier, WallClock::time_point later) {
    return since_epoch(later) - since_epoch(earlier);
}

void open_sample_line(JsonWriter& json, std::span<const Moment> segment) {
    const auto& moment = segment.back();
    const auto* before = segment.size() > 1 ? &segment[segment.size() - 2] : nullptr;
    if (before == nullptr) {
        open_line(json, LineType::full).key("version").value(format_version);
    } else {
        // Naming the type would add a third to the line of a job that stands still.
        json.open_object().key("n").value(segment.size() - 1);
    }
    write_time(json, moment.time);
    if (moment.changed) json.key("changed").value(true);
    if (before == nullptr || moment.apart != before->apart) json.key("apart").value(moment.apart);
    if (before == nullptr || moment.verdict != before->verdict)
        json.key("verdict").string(to_string(moment.verdict));
}

std::optional<Moment> moment_of(JsonValue line, const Moment* before) {
    const auto time = time_of(line["time"]);
    if (!time) return std::nullopt;
    auto moment =
        before != nullptr ? *before : Moment{.ranks = static_cast<int>(line["ranks"].items().size())};
    moment.time = *time;
    moment.changed = line["changed"].boolean() == true;
    if (const auto apart = line["apart"]) moment.apart = count_in(apart, moment.ranks);
    if (const auto verdict = line["verdict"]) moment.verdict = verdict_of(verdict);
    return moment;
}

std::string index_line(const SegmentIndex& index) {
    JsonWriter json;
    const auto column = [&](std::string_view name, auto write) {
        json.key(name).open_array();
        std::ranges::for_each(index.moments, write);
        json.close_array();
    };
    auto before = index.moments.front().time;
    open_line(json, LineType::index).key("bytes").value(index.bytes);
    json.key("rank_count").value(index.moments.front().ranks);
    write_time(json, before);
    column("after_ms", [&](const Moment& moment) {
        json.value(milliseconds_between(std::exchange(before, moment.time), moment.time));
    });
    column("changed", [&](const Moment& moment) { json.value(moment.changed); });
    column("apart", [&](const Moment& moment) { json.value(moment.apart); });
    column("verdict", [&](const Moment& moment) { json.string(to_string(moment.verdict)); });
    if (index.ended) json.key("ended").value(true);
    return std::move(json.close_object()).take() + '\n';
}

std::optional<SegmentIndex> parse_index(std::string_view line) {
    if (!starts_as(line, LineType::index)) return std::nullopt;
    const auto document = JsonDocument::parse(line);
    if (!document) return std::nullopt;
    const auto root = document->root();
    const auto first = time_of(root["time"]);
    const auto steps = root["after_ms"].items();
    SegmentIndex index{.bytes = root["bytes"].natural().value_or(0),
                       .ended = root["ended"].boolean() == true};
    // No sample's frame is smaller than this, so a small file cannot claim many.
    constexpr std::uint64_t least_frame_bytes = 16;
    if (!first || steps.empty() || steps.size() > index.bytes / least_frame_bytes) return std::nullopt;

    const int ranks = count_in(root["rank_count"], max_job_size);
    const auto changed = root["changed"];
    const auto apart = root["apart"];
    const auto verdict = root["verdict"];
    auto ms = since_epoch(*first);
    index.moments.reserve(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const auto step = steps[i].integer();
        if (!step || *step < -ms || *step > latest_ms - ms) return std::nullopt;
        ms += *step;
        index.moments.push_back({.time = WallClock::time_point(milliseconds(ms)),
                                 .ranks = ranks,
                                 .apart = count_in(apart.at(i), ranks),
                                 .changed = changed.at(i).boolean() == true,
                                 .verdict = verdict_of(verdict.at(i))});
    }
    return index;
}

}  // namespace ranktop::store
