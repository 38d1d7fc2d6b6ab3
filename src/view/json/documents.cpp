#include "view/json/documents.hpp"

#include <unordered_map>
#include <utility>

#include "analysis/companions.hpp"
#include "base/json_writer.hpp"
#include "view/json/evidence_json.hpp"

namespace ranktop {
namespace {

constexpr int schema = 1;
constexpr std::size_t piece_size = 1 << 16;
constexpr std::size_t most_kept_frames = 1 << 13;

void write_wait(JsonWriter& json, const Boxed<Wait>& wait) {
    if (!wait) {
        json.null();
        return;
    }
    json.open_object();
    json.key("kind").string(to_string(wait->kind));
    json.key("text").string(describe(*wait));
    json.key("subject").string_or_null(wait->subject);
    json.key("pid").value(wait->pid);
    json.key("seconds").value(wait->seconds);
    json.key("seconds_left").value(wait->seconds_left);
    json.close_object();
}

std::string_view scope_name(Scope scope) {
    if (scope == Scope::argument) return "argument";
    return scope == Scope::local ? "local" : "module";
}

void write_name_fields(JsonWriter& json, const Variable& variable, std::size_t depth) {
    json.key("frame").value(depth);
    json.key("scope").string(scope_name(variable.scope));
    json.key("name").string(variable.name);
}

void write_value_fields(JsonWriter& json, const Variable& variable) {
    json.key("type").string_or_null(variable.type);
    json.key("value").string_or_null(variable.value);
    json.key("number").value(variable.number);
}

void write_variables(JsonWriter& json, const Thread& thread) {
    const auto depths = python_depths(thread.stack);
    json.open_array();
    for (const auto& variable : thread.variables) {
        if (variable.frame < 0 || std::cmp_greater_equal(variable.frame, depths.size())) continue;
        write_name_fields(json.open_object(), variable, depths[variable.frame]);
        write_value_fields(json, variable);
        json.close_object();
    }
    json.close_array();
}

void write_differences(JsonWriter& json, const Group& group) {
    json.open_array();
    for (const auto& spread : spread_variables(group.stack, leading_threads(group).threads)) {
        if (!spread.differs()) continue;
        write_name_fields(json.open_object(), spread.variable(), spread.depth);
        json.key("values").open_array();
        for (const auto& [variable, ranks] : spread.values) {
            json.open_object().key("ranks").string(ranks.to_string());
            write_value_fields(json, *variable);
            json.close_object();
        }
        json.close_array().key("unset").string_or_null(spread.unset.to_string()).close_object();
    }
    json.close_array();
}

class SnapshotWriter {
public:
    SnapshotWriter(const Snapshot& snapshot, const JsonSink& sink) : snapshot_(snapshot), sink_(sink) {}

    Result<> write() && {
        json_.open_object().key("schema").value(schema);
        write_job(json_.key("job"), snapshot_.job);
        json_.key("time").seconds(to_seconds(snapshot_.taken_at.time_since_epoch()));
        json_.key("ended").value(snapshot_.ended);
        json_.key("problems").open_array();
        for (const auto& problem : snapshot_.problems) write_problem(problem);
        json_.close_array().key("ranks").open_array();
        for (const auto& rank : snapshot_.ranks) {
            write_rank(rank);
            RANKTOP_TRY(pass_on_if_full());
        }
        json_.close_array().key("groups").open_array();
        for (const auto& group : group_ranks(snapshot_)) {
            write_group(group);
            RANKTOP_TRY(pass_on_if_full());
        }
        json_.close_array().close_object();
        return sink_(std::move(json_).take().append("\n"));
    }

private:
    void write_problem(const Error& problem) {
        json_.open_object();
        json_.key("cause").string(problem.cause);
        json_.key("remedy").string_or_null(problem.remedy);
        json_.close_object();
    }

    Result<> pass_on_if_full() {
        if (json_.text().size() < piece_size) return {};
        RANKTOP_TRY(sink_(json_.text()));
        json_.clear();
        if (frames_.size() > most_kept_frames) frames_.clear();
        return {};
    }

    void write_frames(const Stack& stack) {
        json_.key("frames").open_array();
        for (const auto& frame : stack.frames()) {
            const auto [entry, is_new] = frames_.try_emplace(frame);
            if (is_new) entry->second = frame_json(*frame);
            json_.raw(entry->second);
        }
        json_.close_array();
    }

    void write_task(const AsyncTask& task) {
        json_.open_object();
        json_.key("name").string_or_null(task.name);
        write_frames(task.stack);
        json_.key("gap").string_or_null(task.gap);
        json_.close_object();
    }

    void write_raised(const Boxed<Raised>& raised) {
        if (!raised) {
            json_.key("raised").null();
            return;
        }
        json_.key("raised").open_object().key("type").string(raised->type);
        json_.key("message").string(raised->message);
        json_.key("uncaught").value(raised->uncaught);
        write_frames(raised->stack);
        json_.close_object();
    }

    void write_thread(const Thread& thread) {
        json_.open_object();
        json_.key("tid").value(thread.tid);
        json_.key("name").string_or_null(thread.name);
        json_.key("main").value(thread.main);
        json_.key("gil").value(thread.gil);
        json_.key("gap").string_or_null(thread.gap);
        write_wait(json_.key("wait"), thread.wait);
        write_frames(thread.stack);
        if (snapshot_.extras.evidence) json_.key("digest").value(thread.digest);
        if (snapshot_.extras.locals) write_variables(json_.key("variables"), thread);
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
        if (snapshot_.extras.evidence) write_raised(process.raised);
        if (!snapshot_.extras.tasks) return;
        json_.key("tasks").open_array();
        for (const auto& task : process.tasks) write_task(task);
        json_.close_array();
    }

    void write_rank(const Rank& rank) {
        json_.open_object();
        json_.key("rank").value(rank.number);
        json_.key("host").string_or_null(rank.host);
        json_.key("still_seconds").seconds(to_seconds(rank.still_for));
        write_process_fields(*rank.process);
        if (snapshot_.extras.evidence) write_evidence(json_, rank);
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
        if (snapshot_.extras.locals) write_differences(json_.key("differences"), group);
        json_.close_object();
    }

    const Snapshot& snapshot_;
    const JsonSink& sink_;
    JsonWriter json_;
    std::unordered_map<FrameRef, std::string> frames_;  ///< Ranks share most frames, which are rendered once.
};

}  // namespace

void write_job(JsonWriter& json, const Job& job) {
    json.open_object();
    json.key("id").string_or_null(job.id);
    json.key("launcher").string_or_null(job.launcher);
    json.key("size").value(job.size);
    json.key("command").string_or_null(job.command);
    json.key("hosts").strings(job.hosts);
    json.key("slurm_job").string_or_null(job.slurm_job);
    json.close_object();
}

std::string frame_json(const Frame& frame) {
    JsonWriter json;
    json.open_object();
    json.key("kind").string(frame.kind == FrameKind::python ? "python" : "native");
    json.key("function").string_or_null(frame.function);
    json.key("qualified_name").string_or_null(frame.qualified_name);
    json.key("file").string_or_null(frame.file);
    json.key("line").value(frame.line);
    if (frame.kind == FrameKind::native) {
        json.key("library").string_or_null(frame.library);
        json.key("offset").value(frame.offset);
    }
    json.close_object();
    return std::move(json).take();
}

Result<> write_snapshot_json(const Snapshot& snapshot, const JsonSink& sink) {
    return SnapshotWriter(snapshot, sink).write();
}

std::string jobs_json(std::span<const Job> jobs) {
    JsonWriter json;
    json.open_object().key("schema").value(schema).key("jobs").open_array();
    for (const auto& job : jobs) write_job(json, job);
    json.close_array().close_object();
    return std::move(json).take().append("\n");
}

}  // namespace ranktop
