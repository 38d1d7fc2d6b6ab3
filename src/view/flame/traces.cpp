#include "view/flame/traces.hpp"

#include <algorithm>

#include "base/json_writer.hpp"
#include "base/unicode.hpp"
#include "view/text/profile/profile_phrases.hpp"

namespace ranktop {
namespace {

constexpr std::size_t piece_size = 1 << 16;

/// Calls `edge(time, site)` where a slice begins, and `edge(time, nullopt)` where the innermost one ends. A
/// caller's slice lasts for as long as it stays on the stack.
template <typename Edge>
Result<> for_each_edge(const Timeline::Track& track, const Sites& sites, Edge edge) {
    std::span<const SiteId> open;
    std::int64_t until = 0;
    const auto close_down_to = [&](std::size_t depth) -> Result<> {
        for (auto left = open.size(); left > depth; --left) RANKTOP_TRY(edge(until, std::nullopt));
        return {};
    };
    for (const auto& span : track.spans) {
        const auto path = sites.path(span.stack);
        const std::size_t shared =
            span.start == until ? std::ranges::mismatch(open, path).in1 - open.begin() : 0;
        RANKTOP_TRY(close_down_to(shared));
        for (const auto site : path.subspan(shared)) RANKTOP_TRY(edge(span.start, site));
        open = path;
        until = span.end;
    }
    return close_down_to(0);
}

/// The little of Protocol Buffers that a trace needs. Fields are given by their numbers.
class Message {
public:
    Message& number(int field, std::uint64_t value) { return varint(field << 3).varint(value); }
    Message& text(int field, std::string_view value) {
        varint(field << 3 | 2).varint(value.size()).bytes_ += value;
        return *this;
    }
    Message& message(int field, const Message& value) { return text(field, value.bytes_); }

    [[nodiscard]] std::size_t size() const { return bytes_.size(); }
    [[nodiscard]] std::string_view bytes() const { return bytes_; }
    void clear() { bytes_.clear(); }

private:
    Message& varint(std::uint64_t value) {
        for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
        bytes_ += static_cast<char>(value);
        return *this;
    }

    std::string bytes_;
};

// As in perfetto_trace.proto.
namespace trace {
constexpr int packet = 1;
}
namespace packet {
constexpr int timestamp = 8, sequence_id = 10, track_event = 11, interned_data = 12, sequence_flags = 13;
constexpr int track_descriptor = 60;
constexpr int state_cleared = 1, needs_state = 2;
}  // namespace packet
namespace descriptor {
constexpr int uuid = 1, name = 2, parent_uuid = 5, child_ordering = 11, sibling_order_rank = 12;
constexpr int explicit_order = 3;
}  // namespace descriptor
namespace event {
constexpr int type = 9, name_iid = 10, track_uuid = 11;
constexpr int slice_begin = 1, slice_end = 2;
}  // namespace event
namespace interned {
constexpr int event_names = 2, iid = 1, name = 2;
}

class PerfettoWriter {
public:
    PerfettoWriter(const Sites& sites, const TraceSink& sink) : sites_(sites), sink_(sink) {
        Message names;
        for (SiteId site = 0; site < sites.size(); ++site) {
            names.message(
                interned::event_names,
                Message().number(interned::iid, site + 1).text(interned::name, site_label(sites[site])));
        }
        add(Message()
                .message(packet::interned_data, names)
                .number(packet::sequence_flags, packet::state_cleared));
    }

    /// Gives its uuid. Tracks are shown in the order in which they are added.
    std::uint64_t add_track(std::string_view name, std::uint64_t parent) {
        Message track;
        track.number(descriptor::uuid, ++last_uuid_).text(descriptor::name, name);
        track.number(descriptor::child_ordering, descriptor::explicit_order);
        if (parent != 0)
            track.number(descriptor::parent_uuid, parent).number(descriptor::sibling_order_rank, last_uuid_);
        add(Message().message(packet::track_descriptor, track));
        return last_uuid_;
    }

    Result<> add_slices(std::uint64_t uuid, const Timeline::Track& track) {
        return for_each_edge(track, sites_, [&](std::int64_t time, std::optional<SiteId> site) {
            Message edge;
            edge.number(event::type, site ? event::slice_begin : event::slice_end)
                .number(event::track_uuid, uuid);
            if (site) edge.number(event::name_iid, *site + 1);
            add(Message()
                    .number(packet::timestamp, time * 1000)
                    .message(packet::track_event, edge)
                    .number(packet::sequence_flags, packet::needs_state));
            return unsent_.size() < piece_size ? Result<>{} : flush();
        });
    }

    Result<> flush() {
        auto sent = sink_(unsent_.bytes());
        unsent_.clear();
        return sent;
    }

private:
    void add(Message& content) { unsent_.message(trace::packet, content.number(packet::sequence_id, 1)); }

    const Sites& sites_;
    const TraceSink& sink_;
    Message unsent_;
    std::uint64_t last_uuid_ = 0;
};

auto tracks_of(const Profile& profile, int rank) {
    const auto& tracks = profile.timeline.tracks();
    constexpr int least = std::numeric_limits<int>::min();
    return std::ranges::subrange(tracks.lower_bound({rank, least, least}),
                                 tracks.lower_bound({rank + 1, least, least}));
}

/// Leaves the event open. A rank stands as a process; 0 is no process's number.
JsonWriter& open_event(JsonWriter& json, std::string_view phase, int rank, int thread) {
    return json.open_object().key("ph").string(phase).key("pid").value(rank + 1).key("tid").value(thread);
}

void write_name(JsonWriter& json, std::string_view kind, int rank, int thread, std::string_view name) {
    open_event(json, "M", rank, thread).key("name").string(kind);
    json.key("args").open_object().key("name").string(name).close_object().close_object();
}

}  // namespace

Result<> write_perfetto_trace(const Profile& profile, Detail detail, const TraceSink& sink) {
    const Sites sites(profile, detail);
    PerfettoWriter writer(sites, sink);
    const auto job = writer.add_track(profile_title(profile), 0);
    for (const auto& [number, rank] : profile.ranks) {
        const auto own = writer.add_track(rank_title(number, rank), job);
        for (const auto& [key, track] : tracks_of(profile, number))
            RANKTOP_TRY(
                writer.add_slices(key.tid == 0 ? own : writer.add_track(printable(track.name), own), track));
    }
    return writer.flush();
}

Result<> write_json_trace(const Profile& profile, Detail detail, const TraceSink& sink) {
    const Sites sites(profile, detail);
    std::vector<std::string> labels;
    labels.reserve(sites.size());
    for (SiteId site = 0; site < sites.size(); ++site) labels.push_back(site_label(sites[site]));

    JsonWriter json;
    json.open_object().key("displayTimeUnit").string("ms").key("traceEvents").open_array();
    int thread = 0;
    for (const auto& entry : profile.ranks) {
        const int rank = entry.first;
        write_name(json, "process_name", rank, 0, rank_title(rank, entry.second));
        open_event(json, "M", rank, 0).key("name").string("process_sort_index");
        json.key("args").open_object().key("sort_index").value(rank).close_object().close_object();
        for (const auto& [key, track] : tracks_of(profile, rank)) {
            write_name(json, "thread_name", rank, ++thread, track.name);
            RANKTOP_TRY(
                for_each_edge(track, sites, [&](std::int64_t time, std::optional<SiteId> site) -> Result<> {
                    open_event(json, site ? "B" : "E", rank, thread).key("ts").value(time);
                    if (site) json.key("name").string(labels[*site]);
                    json.close_object();
                    if (json.text().size() < piece_size) return {};
                    auto sent = sink(json.text());
                    json.clear();
                    return sent;
                }));
        }
    }
    json.close_array().close_object();
    return sink(std::move(json).take() + '\n');
}

}  // namespace ranktop
