#include "store/mpiptop.hpp"

#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "store/lines.hpp"

namespace ranktop::store {
namespace {

constexpr int known_version = 1;

/// Early releases wrote the content of a line without the wrapper that names its type.
JsonValue content_of(JsonValue line) {
    return line["type"] ? line["data"] : line;
}

bool is_metadata(JsonValue content) {
    return content["version"] && content["ranks"].kind() == JsonValue::Kind::array;
}

bool is_event(JsonValue content) {
    return content["t"] && content["ranks"].kind() == JsonValue::Kind::object;
}

std::string text_of(JsonValue value) {
    if (const auto number = value.integer()) return std::to_string(*number);
    return std::string(value.string().value_or(""));
}

std::optional<int> rank_of(std::string_view text) {
    const auto number = parse_number<int>(text);
    return number >= 0 && number < max_job_size ? number : std::nullopt;
}

bool stands_still(const Process& before, const Process& after) {
    const auto* was = before.leading_thread();
    const auto* is = after.leading_thread();
    return was != nullptr && is != nullptr && before.pid == after.pid && was->stack == is->stack;
}

}  // namespace

bool MpiptopParser::recognises(JsonValue line) {
    return is_metadata(content_of(line)) || is_event(content_of(line));
}

Result<std::shared_ptr<const Snapshot>> MpiptopParser::take(JsonValue line) {
    const auto content = content_of(line);
    if (is_event(content)) return take_event(content);
    if (!is_metadata(content)) return fail("it is neither metadata nor an event");
    RANKTOP_TRY(take_metadata(content));
    return nullptr;
}

Result<> MpiptopParser::take_metadata(JsonValue metadata) {
    if (const auto version = metadata["version"].integer(); version > known_version) {
        return std::unexpected(Error{
            fmt::format("the recording is in version {} of mpiptop's format, newer than the version {} that "
                        "this ranktop reads",
                        *version, known_version),
            "use a newer ranktop", ENOTSUP});
    }
    job_.launcher = text_of(metadata["launcher"]);
    job_.slurm_job = text_of(metadata["slurm_job_id"]);
    job_.command = text_of(metadata["selector"]["display"]);
    if (const auto pid = metadata["prte_pid"].integer(); pid > 0) job_.id = fmt::format("pid-{}", *pid);
    if (!job_.slurm_job.empty()) job_.id = job_.slurm_job;
    for (const auto entry : metadata["ranks"].items()) {
        if (const auto number = rank_of(text_of(entry["rank"])))
            ranks_[*number].host = text_of(entry["host"]);
    }
    return {};
}

Process MpiptopParser::process_of(JsonValue entry) {
    Process process{.pid = parse_number<int>(text_of(entry["pid"])), .command = text_of(entry["cmdline"])};
    if (const auto kibibytes = entry["rss_kb"].natural()) process.rss_bytes = *kibibytes << 10U;
    const auto error = text_of(entry["error"]);
    const auto dump = entry["py_spy"].string().value_or("");
    if (error.empty() && !dump.empty()) {
        dumps_.parse(dump, process);
    } else {
        // Only this error says that a rank is gone. The others say that it could not be looked at.
        process.state = error == "No process" ? State::missing : State::unreachable;
        process.error = Error{error.empty() ? "mpiptop recorded nothing of it" : std::string(trim(error))};
    }
    return process;
}

Result<std::shared_ptr<const Snapshot>> MpiptopParser::take_event(JsonValue event) {
    const auto time = time_of(event["t"]);
    if (!time) return fail("its time is not valid");
    std::map<int, JsonValue> entries;
    for (const auto& [key, entry] : event["ranks"].members()) {
        if (const auto number = rank_of(key)) {
            entries[*number] = entry;
            ranks_.try_emplace(*number);
        }
    }
    const auto elapsed = std::max<Duration>(*time - std::exchange(time_, *time), {});
    auto snapshot = std::make_shared<Snapshot>(Snapshot{.taken_at = *time});
    std::set<std::string> hosts;
    for (auto& [number, rank] : ranks_) {
        const auto entry = entries[number];
        auto process = process_of(entry);
        rank.number = number;
        rank.still_for =
            rank.process && stands_still(*rank.process, process) ? rank.still_for + elapsed : Duration();
        if (entry["host"]) rank.host = text_of(entry["host"]);
        if (job_.command.empty()) job_.command = process.command;
        if (!rank.process || *rank.process != process)
            rank.process = std::make_shared<Process>(std::move(process));
        if (!rank.host.empty()) hosts.insert(rank.host);
        snapshot->ranks.push_back(rank);
    }
    job_.size = ranks_.empty() ? 0 : ranks_.rbegin()->first + 1;
    job_.hosts.assign(hosts.begin(), hosts.end());
    snapshot->job = job_;
    return snapshot;
}

}  // namespace ranktop::store
