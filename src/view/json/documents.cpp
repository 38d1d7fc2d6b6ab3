#include "view/json/documents.hpp"

#include <unordered_map>

#include "analysis/groups.hpp"
#include "view/json/json_writer.hpp"

namespace ranktop {
namespace {

constexpr int schema = 1;

void write_job(JsonWriter& json, const Job& job) {
    json.open_object();
    json.key("id").string_or_null(job.id);
    json.key("launcher").string_or_null(job.launcher);
    json.key("size").value(job.size);
    json.key("command").string_or_null(job.command);
    json.key("hosts").open_array();
    for (const auto& host : job.hosts) json.string(host);
    json.close_array();
    json.key("slurm_job").string_or_null(job.slurm_job);
    json.close_object();
}

std::string frames_json(const Stack& stack) {
    JsonWriter json;
    json.open_array();
    for (const auto& frame : stack.frames()) {
        json.open_object();
        json.key("kind").string(frame->kind == FrameKind::python ? "python" : "native");
        json.key("function").string_or_null(frame->function);
        json.key("qualified_name").string_or_null(frame->qualified_name);
        json.key("file").string_or_null(frame->file);
        json.key("line").value(frame->line);
        json.close_object();
    }
    json.close_array();
    return std::move(json).take();
}

class SnapshotWriter {
public:
    std::string write(const Snapshot& snapshot) && {
        json_.open_object().key("schema").value(schema);
        write_job(json_.key("job"), snapshot.job);
        json_.key("time").seconds(to_seconds(snapshot.taken_at.time_since_epoch()));
        json_.key("ended").value(snapshot.ended);
        json_.key("problems").open_array();
        for (const auto& problem : snapshot.problems) write_problem(problem);
        json_.close_array().key("ranks").open_array();
        for (const auto& rank : snapshot.ranks) write_rank(rank);
        json_.close_array().key("groups").open_array();
        for (const auto& group : group_ranks(snapshot)) write_group(group);
        json_.close_array().close_object();
        return std::move(json_).take().append("\n");
    }

private:
    void write_problem(const Error& problem) {
        json_.open_object();
        json_.key("cause").string(problem.cause);
        json_.key("remedy").string_or_null(problem.remedy);
        json_.close_object();
    }

    void write_frames(const Stack& stack) {
        const auto [entry, is_new] = frames_.try_emplace(stack);
        if (is_new) entry->second = frames_json(stack);
        json_.key("frames").raw(entry->second);
    }

    void write_thread(const Thread& thread) {
        json_.open_object();
        json_.key("tid").value(thread.tid);
        json_.key("name").string_or_null(thread.name);
        json_.key("main").value(thread.main);
        json_.key("gil").value(thread.gil);
        json_.key("gap").string_or_null(thread.gap);
        write_frames(thread.stack);
        json_.close_object();
    }

    void write_process_fields(const Process& process) {
        json_.key("pid").value(process.pid);
        json_.key("state").string(to_string(process.state));
        json_.key("error").string_or_null(process.error ? process.error->text() : "");
        json_.key("rss_bytes").value(process.rss_bytes);
        json_.key("command").string_or_null(process.command);
        json_.key("python_version").string_or_null(process.python_version);
        json_.key("threads").open_array();
        for (const auto& thread : process.threads) write_thread(thread);
        json_.close_array();
    }

    void write_rank(const Rank& rank) {
        json_.open_object();
        json_.key("rank").value(rank.number);
        json_.key("host").string_or_null(rank.host);
        json_.key("still_seconds").seconds(to_seconds(rank.still_for));
        write_process_fields(*rank.process);
        json_.key("children").open_array();
        for (const auto& child : rank.process->children) {
            json_.open_object();
            write_process_fields(child);
            json_.close_object();
        }
        json_.close_array().close_object();
    }

    void write_group(const Group& group) {
        json_.open_object();
        json_.key("ranks").string(group.ranks.to_string());
        json_.key("size").value(group.members.size());
        json_.key("state").string_or_null(group.hole ? to_string(group.hole->state) : "");
        json_.key("error").string_or_null(group.hole ? group.hole->reason.text() : "");
        json_.key("still_seconds").seconds(to_seconds(group.still_for));
        write_frames(group.stack);
        json_.close_object();
    }

    JsonWriter json_;
    std::unordered_map<Stack, std::string> frames_;  ///< Each distinct stack is rendered once.
};

}  // namespace

std::string snapshot_json(const Snapshot& snapshot) {
    return SnapshotWriter{}.write(snapshot);
}

std::string jobs_json(std::span<const Job> jobs) {
    JsonWriter json;
    json.open_object().key("schema").value(schema).key("jobs").open_array();
    for (const auto& job : jobs) write_job(json, job);
    json.close_array().close_object();
    return std::move(json).take().append("\n");
}

}  // namespace ranktop
