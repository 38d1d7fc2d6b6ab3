#include "view/cluster/pages.hpp"

#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/cluster/node_map.hpp"
#include "view/cluster/summary.hpp"
#include "view/cluster/words.hpp"
#include "view/text/phrases.hpp"
#include "view/tui/common_keys.hpp"

namespace ranktop::cluster {
namespace {

class Facts {
public:
    /// An empty value is left out.
    Facts& add(std::string_view name, const Line& value) {
        if (!value.empty()) rows_.push_back({Line(name, {Ink::accent}), value});
        return *this;
    }
    Facts& add(std::string_view name, std::string_view value) { return add(name, Line(value)); }
    [[nodiscard]] std::vector<Line> lines() const { return in_columns(rows_); }

private:
    std::vector<std::vector<Line>> rows_;
};

std::string when(Time time, Time now) {
    if (time == 0) return {};
    return fmt::format(fmt::runtime(time > now ? "{}, in {}" : "{}, {} ago"), date_text(time),
                       span_text(std::abs(now - time)));
}

std::string span_or_nothing(std::optional<std::int64_t> seconds) {
    return seconds ? span_text(*seconds) : "";
}

std::string gres_text(const std::vector<Gres>& list) {
    constexpr std::array nouns{"GPU", "shard", "MPS share"};
    std::string text;
    for (const auto& gres : list) {
        text += ", " + amount(gres.count, nouns.at(static_cast<std::size_t>(gres.kind)));
        if (!gres.type.empty()) text += " " + gres.type;
        for (const auto& index : gres.indices)
            text += fmt::format("{}{}", &index == &gres.indices.front() ? " #" : ",", index);
    }
    return text;
}

std::string gpus_text(const Job& job) {
    if (job.gpus == 0) return job.shards > 0 ? amount(job.shards, "shard") : "";
    return job.gpu_type.empty() ? amount(job.gpus, "GPU") : fmt::format("{} {}", job.gpus, job.gpu_type);
}

Line holder_line(const Job& job, const Scene& scene) {
    Line line(job.id + " ");
    line.add(job.user, scene.style_of(job)).add(" ").add(job.name);
    if (job.phase != Phase::running) return line.add(", " + lower_case(job.state), muted);
    return job.left_seconds() ? line.add(", " + span_text(*job.left_seconds()) + " left", muted) : line;
}

std::string_view role_text(const FeedState& state) {
    constexpr std::array roles{"viewer of this user's shared snapshot", "publisher for this user's viewers",
                               "viewer of the site's snapshot", "publisher for the site",
                               "reader of saved files"};
    return roles.at(static_cast<std::size_t>(state.role));
}

}  // namespace

std::vector<Line> help_page() {
    Facts facts;
    for (const auto& binding : tui::common_bindings()) facts.add(binding.label, binding.meaning);
    return facts.add("w s", "up and down, too")
        .add("left right", "the previous or the next filter (also h l, a d)")
        .add("m", "only your jobs, or all")
        .add("/", "takes words, and user= account= partition= qos= state=")
        .add("Enter", "your running job's ranks; an array's tasks; else details")
        .add("e", "details of the selected job or node")
        .add("f F", "fold or unfold this array, or all")
        .add("S", "sort by priority")
        .add("o O", "sort by the next column; reverse")
        .add("c", "choose columns")
        .add("p t z", "the columns of priority, account and expected start")
        .add("b", "raw job ids")
        .add("g", "the map of GPUs, memory or CPUs")
        .add("i", "the nodes' states, sizes and features")
        .add("n", "a row for each node, or a character")
        .add("Tab", "go to the other pane")
        .add("v", "this pane alone, or both")
        .add("u", "totals by type and user, limits, closed nodes and reservations")
        .add("r", "where a request fits now: gpu=8,type=a100,mem=200G")
        .add("space", "refresh now")
        .add("y", "redraw")
        .add("D", "the debug page")
        .add("mouse", "click a label, a heading, a job or the map; the wheel scrolls")
        .add("Esc", "with nothing to close, quit")
        .lines();
}

std::vector<Line> debug_page(const FeedState& state, Time now) {
    const auto& attempt = state.attempt;
    Facts facts;
    facts.add("host", state.host)
        .add("role", role_text(state))
        .add("path", state.path.empty() ? "none" : state.path);
    if (attempt.pid != 0) {
        facts.add("publisher", fmt::format("pid {} of {} on {}", attempt.pid, attempt.user, attempt.host))
            .add("last attempt",
                 when(attempt.ended_ms / 1000, now) + (state.asking ? "; another is under way" : ""))
            .add("time taken", fmt::format("{} ms", attempt.took_ms))
            .add("refresh", fmt::format("every {:g} s", static_cast<double>(attempt.refresh_ms) / 1000));
    }
    facts.add("last good update", state.cluster ? when(state.cluster->taken, now) : "never");
    if (const auto* cluster = state.cluster.get()) {
        facts.add(
            "counts",
            fmt::format("{}, {}, {}, {}, {} QOS", amount(cluster->nodes.size(), "node"),
                        amount(cluster->jobs.size(), "job"), amount(cluster->partitions.size(), "partition"),
                        amount(cluster->reservations.size(), "reservation"), cluster->qos.size()));
    }
    facts.add("last error", attempt.last_error ? attempt.last_error->text() : "none");
    facts.add("  at", when(attempt.last_error_time, now));
    facts.add("  in a row", attempt.failures > 0 ? amount(attempt.failures, "failure") : "");
    for (const auto& remark : state.remarks) facts.add("remark", remark);
    facts.add("ranktop version", state.version).add("publisher's version", attempt.version);
    facts.add("Slurm version", state.cluster && !state.cluster->slurm_version.empty()
                                   ? state.cluster->slurm_version
                                   : "unknown");
    return facts.lines();
}

std::vector<Line> job_page(const Job& job, const Scene& scene, Time now) {
    const bool pending = job.phase == Phase::pending;
    const auto reason = plain_reason(job);
    Facts facts;
    facts.add("id", job.id).add("raw id", std::to_string(job.raw_id)).add("name", job.name);
    facts.add("user", Line(job.user, scene.style_of(job)))
        .add("account", job.account)
        .add("partition", job.partition);
    facts.add("QOS", job.qos).add("reservation", job.reservation).add("state", job.state);
    facts.add("reason", reason == job.reason || job.reason.empty()
                            ? reason
                            : fmt::format("{} ({})", reason, job.reason));
    facts.add("dependency", job.dependency)
        .add("priority", job.priority ? std::to_string(*job.priority) : "");
    facts.add("submitted", when(job.submitted, now));
    if (pending) {
        facts.add("expected start",
                  expected_start_text(job, now).empty() ? "Slurm has no estimate" : when(job.start, now));
    } else {
        facts.add("started", when(job.start, now)).add("time used", span_or_nothing(job.used_seconds));
        facts.add("time left", span_or_nothing(job.left_seconds()));
    }
    facts.add("time limit", job.limit_seconds ? span_text(*job.limit_seconds) : "none");
    facts.add("tasks", job.tasks > 1 ? fmt::format("{}, each asking for:", job.tasks) : "");
    facts.add("GPUs", gpus_text(job))
        .add("CPUs", std::to_string(job.cpus))
        .add("memory", job.memory ? memory_text(*job.memory) : "");
    facts.add("nodes", job.nodes.empty() ? std::to_string(job.node_count) : job.nodes)
        .add("expected nodes", job.expected_nodes);
    for (const auto& share : job.shares)
        facts.add("holds", fmt::format("on {}: {}, {}{}", share.nodes, amount(share.cpus, "CPU"),
                                       memory_text(share.memory), gres_text(share.gres)));
    return facts.lines();
}

std::vector<Line> node_page(const NodeUse& use, const Scene& scene, Time now) {
    constexpr std::array uses{"free",   "free, but stranded", "held by a job that is not shown",
                              "shared", "unavailable",        "unknown"};
    const auto& node = *use.node;
    Facts facts;
    facts.add("node", node.name).add("state", node.state).add("remark", node_remark(use, now));
    facts.add("partitions", join(node.partitions, ", ")).add("features", node.features);
    if (node.cpus) facts.add("CPUs", fmt::format("{} of {} free", use.free_cpus, *node.cpus));
    if (node.memory)
        facts.add("memory",
                  fmt::format("{} of {} free", node.memory_used ? memory_text(use.free_memory) : "?",
                              memory_text(*node.memory)));
    for (std::size_t index = 0; index < use.gpus.size(); ++index) {
        const auto& slot = use.gpus[index];
        Line line(slot.type.empty() ? "" : fmt::format("{}: ", slot.type), muted);
        if (slot.job == nullptr || slot.use == Slot::Use::shared)
            line.add(uses.at(static_cast<std::size_t>(slot.use)))
                .add(slot.job == nullptr ? "" : ", first by ");
        facts.add(fmt::format("GPU {}", index),
                  slot.job == nullptr ? line : line.add(holder_line(*slot.job, scene)));
    }
    for (const auto& holding : use.holdings) {
        facts.add("job", holder_line(*holding.job, scene)
                             .add(fmt::format(": {}, {}{}", amount(holding.cpus, "CPU"),
                                              memory_text(holding.memory), gres_text(holding.gres))));
    }
    return facts.lines();
}

std::vector<Line> totals_page(const Scene& scene, Time now, const Glyphs& glyphs) {
    std::vector<Line> lines;
    for (const auto& part : {type_table(scene), limit_lines(scene, glyphs), reservation_lines(scene, now),
                             closed_lines(scene, scene.nodes.size()), user_table(scene)}) {
        if (!part.empty() && !lines.empty()) lines.emplace_back();
        lines.insert(lines.end(), part.begin(), part.end());
    }
    return lines;
}

Line job_line(const Job& job, bool opens, Time now, const Glyphs& glyphs) {
    if (job.phase != Phase::pending) {
        return join_lines(
            std::array{Line(job.id, strong), Line(opens ? "Enter shows its ranks" : "", {Ink::accent}),
                       Line(gpus_text(job)), Line(amount(job.cpus, "CPU")), Line(job.partition),
                       Line(job.account), Line(job.name)},
            glyphs);
    }
    const auto start = expected_start_text(job, now);
    return join_lines(
        std::array{Line(job.id, strong).cut_end(24, glyphs), Line(plain_reason(job)),
                   Line(start.empty() ? "no estimate of its start"
                                      : fmt::format("starts {}, at {}", start, date_text(job.start))),
                   Line(job.expected_nodes.empty() ? "" : "on " + job.expected_nodes)},
        glyphs);
}

}  // namespace ranktop::cluster
