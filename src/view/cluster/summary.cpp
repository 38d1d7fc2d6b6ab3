#include "view/cluster/summary.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/host_list.hpp"
#include "view/cluster/words.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cluster {
namespace {

Line number(std::int64_t value, Style style = {}) {
    return Line(std::to_string(value), value == 0 ? muted : style);
}

std::vector<Line> headings(std::initializer_list<std::string_view> names) {
    std::vector<Line> row;
    for (const auto name : names) row.emplace_back(name, muted);
    return row;
}

/// Empty if there are no items.
Line listed(std::string_view title, std::span<const Line> items) {
    Line line;
    for (const auto& item : items) line.add(line.empty() ? title : ", ", muted).add(item);
    return line;
}

Line maintenance_line(const Reservation& maintenance, Time now) {
    const bool under_way = maintenance.start <= now;
    Line line(under_way ? "maintenance is under way" : "maintenance in " + span_text(maintenance.start - now),
              {under_way ? Ink::error : Ink::native, true});
    if (!under_way) line.add(", from " + date_text(maintenance.start));
    if (maintenance.end != 0) line.add(" until " + date_text(maintenance.end));
    return line.add(maintenance.nodes.empty() ? "" : " on " + maintenance.nodes, muted);
}

Line limit_text(const LimitUse& use) {
    static const std::map<std::string_view, std::string_view> nouns{
        {"gpu", "GPUs"},   {"cpu", "CPUs"},          {"mem", "memory"},
        {"node", "nodes"}, {"jobs", "running jobs"}, {"submitted", "submitted jobs"},
        {"time", ""}};
    const auto& resource = use.limit->resource;
    const auto spell = [&](std::uint64_t value) {
        if (resource == "time") return span_text(static_cast<std::int64_t>(value));
        return resource == "mem" ? memory_text(value) : std::to_string(value);
    };
    const auto noun = nouns.contains(resource) ? nouns.at(resource)
                                               : std::string_view(resource).substr(resource.find(':') + 1);
    const bool reached = use.used && use.used >= use.limit->most;
    return Line(fmt::format("{}{}{}{}", use.used ? spell(*use.used) + "/" : "", spell(use.limit->most),
                            noun.empty() ? "" : " ", noun),
                {reached ? Ink::error : Ink::plain});
}

}  // namespace

Line headline(const Scene& scene, const Glyphs& glyphs) {
    const auto& gpus = scene.all_gpus;
    const auto count = [&](std::size_t jobs, std::string_view state) {
        return Line(fmt::format("{} {}", jobs, state));
    };
    std::vector<Line> facts{
        Line(scene.cluster->name.empty() ? "cluster" : scene.cluster->name, {Ink::accent, true})};
    if (!scene.nodes.empty()) facts.emplace_back(amount(scene.nodes.size(), "node"));
    if (gpus.total > 0 && gpus.unknown == gpus.total) facts.emplace_back(amount(gpus.total, "GPU"));
    if (gpus.unknown < gpus.total)
        facts.emplace_back(fmt::format("{} of {} free", gpus.free, amount(gpus.total, "GPU")), strong);
    if (scene.cluster->lists_jobs) {
        facts.push_back(count(scene.running, "running"));
        if (scene.suspended > 0) facts.push_back(count(scene.suspended, "suspended"));
        facts.push_back(count(scene.pending, "pending"));
    }
    return join_lines(facts, glyphs);
}

Line age_line(const FeedState& state, Time now) {
    if (!state.cluster) return {};
    const auto age = span_text(now - state.cluster->taken) + " old";
    if (state.role == FeedState::Role::files)
        return Line("saved " + date_text(state.cluster->taken) + ", " + age, muted);
    return state.stale(now) ? Line("stale: " + age, {Ink::error, true}) : Line(age, muted);
}

Time present_of(const FeedState& state, Time now) {
    return state.role == FeedState::Role::files && state.cluster ? state.cluster->taken : now;
}

std::vector<Line> banners(const Scene& scene, Time now) {
    std::vector<Line> lines;
    if (const auto* maintenance = next_maintenance(*scene.cluster, now))
        lines.push_back(maintenance_line(*maintenance, now));
    if (!scene.nodes.empty() && std::ranges::all_of(scene.nodes, [](const NodeUse& use) {
            return use.condition >= Condition::draining;
        }))
        lines.emplace_back("every node is down or drained", Style{Ink::error, true});
    if (scene.suspended > scene.running)
        lines.emplace_back("more jobs are suspended than running", Style{Ink::native});
    std::vector<std::string> closed;
    for (const auto& partition : scene.cluster->partitions) {
        if (!partition.state.empty() && partition.state != "UP") closed.push_back(partition.name);
    }
    if (!closed.empty()) lines.emplace_back("partitions that are not up: " + join(closed, ", "), muted);
    for (const auto& gap : scene.cluster->gaps) lines.emplace_back(gap, Style{Ink::native});
    return lines;
}

std::vector<Line> type_table(const Scene& scene) {
    if (scene.types.empty()) return {};
    std::vector<std::vector<Line>> rows{
        headings({"TYPE", "TOTAL", "USED", "FREE", "STRANDED", "UNAVAILABLE", ""})};
    const auto add = [&](Line name, const GpuTotals& gpus) {
        std::vector<std::string> notes;
        if (gpus.shared > 0) notes.push_back(fmt::format("{} shared", gpus.shared));
        if (gpus.hidden > 0 && scene.cluster->lists_jobs)
            notes.push_back(fmt::format("{} by hidden jobs", gpus.hidden));
        if (gpus.unknown > 0) notes.push_back(fmt::format("{} unknown", gpus.unknown));
        rows.push_back({std::move(name), number(gpus.total), number(gpus.held + gpus.shared),
                        number(gpus.free, {Ink::good, true}), number(gpus.stranded, {Ink::error}),
                        number(gpus.closed), Line(join(notes, ", "), muted)});
    };
    for (const auto& gpus : scene.types) add(Line(gpus.type.empty() ? "untyped" : gpus.type), gpus);
    return in_columns(rows);
}

Line users_line(const Scene& scene, std::size_t most) {
    const bool of_gpus = !scene.users.empty() && scene.users.front().gpus > 0;
    std::vector<Line> own;
    std::vector<Line> others;
    const auto entry = [&](std::string_view name, Style style, const auto& totals) {
        return Line(name, style).add(fmt::format(" {}", of_gpus ? totals.gpus : totals.cpus));
    };
    std::size_t left_out = 0;
    for (const auto& user : scene.users) {
        if ((of_gpus ? user.gpus : user.cpus) == 0) continue;
        const bool mine = scene.is_mine(*user.any_job);
        if (mine || others.size() < most) {
            (mine ? own : others)
                .push_back(entry(mine ? "you" : user.user, scene.style_of(*user.any_job), user));
        } else {
            ++left_out;
        }
    }
    if (own.empty() && others.empty()) return {};
    if (left_out > 0) others.emplace_back(fmt::format("{} more", left_out), muted);
    own.insert(own.end(), others.begin(), others.end());
    std::vector<Line> groups;
    groups.reserve(scene.groups.size());
    for (const auto& group : scene.groups) groups.push_back(entry(group.name, group.style, group));
    return listed(of_gpus ? "GPUs by user: " : "CPUs by user: ", own).add(listed("; by group: ", groups));
}

std::vector<Line> user_table(const Scene& scene) {
    std::vector<std::vector<Line>> rows{
        headings({"USER", "GPUS", "CPUS", "MEMORY", "JOBS", "PENDING", "GPUS ASKED", ""})};
    for (const auto& user : scene.users) {
        rows.push_back({Line(user.user, scene.style_of(*user.any_job)), number(user.gpus), number(user.cpus),
                        Line(memory_text(user.memory)), number(user.running), number(user.pending),
                        number(user.pending_gpus)});
    }
    return in_columns(rows);
}

std::vector<Line> limit_lines(const Scene& scene, const Glyphs& glyphs) {
    constexpr std::array scopes{"you ", "your account ", "all users ", "each job "};
    std::vector<Line> lines;
    const LimitUse* last = nullptr;
    for (const auto& use : scene.limits) {
        const bool new_qos = last == nullptr || last->qos != use.qos;
        if (new_qos) lines.emplace_back("QOS ", muted).add(use.qos->name).add(": ", muted);
        if (new_qos || last->limit->scope != use.limit->scope) {
            lines.back()
                .add(new_qos ? "" : glyphs.separator, muted)
                .add(scopes.at(static_cast<std::size_t>(use.limit->scope)), muted);
        } else {
            lines.back().add(", ", muted);
        }
        lines.back().add(limit_text(use));
        last = &use;
    }
    return lines;
}

std::vector<Line> closed_lines(const Scene& scene, std::size_t most) {
    std::map<std::pair<Condition, std::string>, std::vector<std::string>> by_reason;
    for (const auto& use : scene.nodes) {
        if (use.condition != Condition::up)
            by_reason[{use.condition, use.why_closed()}].push_back(use.node->name);
    }
    std::vector<const decltype(by_reason)::value_type*> entries;
    entries.reserve(by_reason.size());
    for (const auto& entry : by_reason) entries.push_back(&entry);
    std::ranges::sort(entries, {},
                      [](const auto* entry) { return std::tuple(-std::ssize(entry->second), entry->first); });
    std::vector<Line> lines;
    for (const auto* entry : std::span(entries).first(std::min(most, entries.size()))) {
        const auto& [condition, why] = entry->first;
        lines
            .emplace_back(fmt::format("{} {}", entry->second.size(), to_string(condition)),
                          Style{condition == Condition::down ? Ink::error : Ink::native})
            .add(why.empty() ? "" : ", " + why)
            .add(": " + compress_hosts(entry->second), muted);
    }
    if (entries.size() > most)
        lines.emplace_back("and " + amount(entries.size() - most, "more reason"), muted);
    return lines;
}

std::vector<Line> reservation_lines(const Scene& scene, Time now) {
    std::vector<Line> lines;
    for (const auto& reservation : scene.cluster->reservations) {
        if (reservation.end != 0 && reservation.end <= now) continue;
        auto& line = lines.emplace_back("reservation ", muted).add(reservation.name).add(": ", muted);
        line.add(reservation.start <= now ? "now" : "in " + span_text(reservation.start - now));
        if (reservation.end != 0) line.add(", until " + date_text(reservation.end));
        if (!reservation.users.empty()) line.add(", for " + reservation.users);
        if (!reservation.nodes.empty()) line.add(", on " + reservation.nodes, muted);
    }
    return lines;
}

}  // namespace ranktop::cluster
