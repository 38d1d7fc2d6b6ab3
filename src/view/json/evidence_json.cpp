#include "view/json/evidence_json.hpp"

#include "model/comm.hpp"
#include "model/usage.hpp"

namespace ranktop {
namespace {

void write_members(JsonWriter& json, const std::vector<RankSet::Range>& ranges) {
    RankSet members;
    for (const auto range : ranges) members.insert(range);
    json.key("members").string_or_null(members.to_string());
}

void write(JsonWriter& json, const Collective& collective) {
    json.open_object().key("number").value(collective.number);
    json.key("operation").string_or_null(collective.operation);
    json.key("sizes").string_or_null(collective.sizes);
    json.key("root").value(collective.root).close_object();
}

void write(JsonWriter& json, const ProcessGroup& group) {
    json.open_object().key("name").string(group.name);
    json.key("description").string_or_null(group.description);
    write_members(json, group.members);
    json.key("backend").string_or_null(group.backend);
    json.key("started").value(group.started);
    json.key("finished").value(group.finished);
    json.key("open").open_array();
    for (const auto& collective : group.open) write(json, collective);
    json.close_array().key("last");
    if (group.last)
        write(json, *group.last);
    else
        json.null();
    json.close_object();
}

void write(JsonWriter& json, const PendingMessage& message) {
    json.open_object().key("is_send").value(message.is_send);
    json.key("peer").value(message.peer);
    json.key("any_source").value(message.any_source);
    json.key("tag").value(message.tag);
    json.key("collective").string_or_null(message.collective);
    json.key("communicator").string_or_null(message.communicator);
    write_members(json, message.members);
    json.key("awaited").value(message.awaited);
    json.key("bytes").value(message.bytes).close_object();
}

void write(JsonWriter& json, const ProcessUsage& usage) {
    json.open_object().key("pid").value(usage.pid);
    json.key("cpu_ms").value(usage.cpu_ms);
    json.key("read_bytes").value(usage.read_bytes);
    json.key("written_bytes").value(usage.written_bytes);
    json.key("socket_bytes").value(usage.socket_bytes);
    json.key("stalled_peers").strings(usage.stalled_peers).close_object();
}

template <typename Item>
void write_list(JsonWriter& json, std::string_view key, const std::vector<Item>& items) {
    json.key(key).open_array();
    for (const auto& item : items) write(json, item);
    json.close_array();
}

}  // namespace

void write_evidence(JsonWriter& json, const Rank& rank) {
    write_list(json, "counters", rank.usage ? rank.usage->processes : std::vector<ProcessUsage>{});
    if (!rank.comm) {
        json.key("comm").null();
        return;
    }
    json.key("comm").open_object();
    write_list(json, "groups", rank.comm->groups);
    write_list(json, "pending", rank.comm->pending);
    write_list(json, "unmatched", rank.comm->unmatched);
    json.key("traffic").value(rank.comm->traffic);
    json.key("traffic_is_shared").value(rank.comm->traffic_is_shared);
    json.key("is_partial").value(rank.comm->is_partial);
    json.key("gaps").strings(rank.comm->gaps).close_object();
}

}  // namespace ranktop
