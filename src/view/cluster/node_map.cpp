#include "view/cluster/node_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <unordered_set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/cluster/words.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cluster {
namespace {

using Use = Slot::Use;

constexpr int bar_width = 16;
constexpr std::size_t most_joined = 16;
constexpr int widest_name = 40;

struct Cell {
    std::string_view mark;
    Style style;
};

/// CPUs or memory.
struct Stock {
    std::uint64_t total = 0;
    std::uint64_t free = 0;
    bool known = false;
};

Stock stock_of(const NodeUse& use, Mode mode) {
    const auto& node = *use.node;
    if (mode == Mode::memory)
        return {node.memory.value_or(0), use.free_memory, node.memory > 0U && node.memory_used};
    return {static_cast<std::uint64_t>(node.cpus.value_or(0)), static_cast<std::uint64_t>(use.free_cpus),
            node.cpus > 0};
}

/// Free GPUs turn yellow, then red, as the node runs short of what a job needs beside them.
Style free_style(const NodeUse& use) {
    double left = 1;
    for (const auto mode : {Mode::cpu, Mode::memory}) {
        const auto stock = stock_of(use, mode);
        if (stock.known)
            left = std::min(left, static_cast<double>(stock.free) / static_cast<double>(stock.total));
    }
    return {left < 0.1 ? Ink::error : left < 0.3 ? Ink::native : Ink::good, true};
}

Cell closed_cell(Condition condition, const Marks& marks) {
    if (condition == Condition::down) return {marks.down, {Ink::error}};
    if (condition == Condition::reserved) return {marks.reserved, {Ink::accent}};
    return {condition == Condition::maintenance ? marks.maintenance : marks.drained, muted};
}

std::string gpu_model(const NodeUse& use) {
    std::vector<std::string> parts;
    for (const auto& total : totals_by_type({&use, 1}))
        parts.push_back(total.type.empty() ? amount(total.total, "GPU")
                                           : fmt::format("{} {}", total.total, total.type));
    return join(parts, " + ");
}

class Painter {
public:
    Painter(const Scene& scene, const MapOptions& options, const Marks& marks)
        : scene_(scene),
          options_(options),
          marks_(marks),
          selected_(options.selected.begin(), options.selected.end()) {
        for (const auto& use : scene.nodes)
            name_width_ = std::clamp(static_cast<int>(use.node->name.size()), name_width_, widest_name);
    }

    void add_rows(std::span<const NodeUse* const> nodes, std::vector<MapLine>& lines) const;
    void add_dense(std::span<const NodeUse* const> nodes, std::vector<MapLine>& lines) const;
    void add_legend(std::vector<MapLine>& lines) const;

private:
    [[nodiscard]] Mode mode_of(const NodeUse& use) const {
        return options_.mode == Mode::gpu && use.gpus.empty() ? Mode::cpu : options_.mode;
    }
    [[nodiscard]] Cell job_cell(const Job* job) const;
    [[nodiscard]] Cell slot_cell(const NodeUse& use, const Slot& slot) const;
    [[nodiscard]] Cell node_cell(const NodeUse& use) const;
    void add_gpus(const NodeUse& use, MapLine& row) const;
    void add_bar(const NodeUse& use, MapLine& row) const;
    void add_holders(const NodeUse& use, MapLine& row) const;

    const Scene& scene_;
    const MapOptions& options_;
    const Marks& marks_;
    std::unordered_set<const Job*> selected_;
    int name_width_ = 0;
};

Cell Painter::job_cell(const Job* job) const {
    if (job == nullptr) return {marks_.hidden, muted};
    const auto mark = job->phase == Phase::suspended ? marks_.suspended
                      : scene_.is_mine(*job)         ? marks_.mine
                                                     : marks_.held;
    return {mark, selected_.contains(job) ? Style{Ink::selected} : scene_.style_of(*job)};
}

Cell Painter::slot_cell(const NodeUse& use, const Slot& slot) const {
    switch (slot.use) {
        case Use::free: return {marks_.free, free_style(use)};
        case Use::stranded: return {marks_.stranded, {Ink::error}};
        case Use::held: return job_cell(slot.job);
        case Use::shared: return {marks_.shared, job_cell(slot.job).style};
        case Use::closed: return closed_cell(use.condition, marks_);
        default: return {marks_.unknown, muted};
    }
}

void Painter::add_gpus(const NodeUse& use, MapLine& row) const {
    for (std::size_t index = 0; index < use.gpus.size(); ++index) {
        const auto& slot = use.gpus[index];
        const auto cell = slot_cell(use, slot);
        const int start = row.line.width();
        row.line.add(cell.mark, cell.style);
        if (use.gpus.size() <= most_joined) {
            const bool joined =
                slot.job != nullptr && index + 1 < use.gpus.size() && use.gpus[index + 1].job == slot.job;
            row.line.add(!joined                    ? " "
                         : slot.job->node_count > 1 ? "+"
                                                    : marks_.same_job,
                         joined ? cell.style : Style{});
        }
        if (slot.job != nullptr) row.targets.push_back({start, row.line.width(), &use, slot.job});
    }
}

void Painter::add_bar(const NodeUse& use, MapLine& row) const {
    const bool of_memory = mode_of(use) == Mode::memory;
    const auto stock = stock_of(use, mode_of(use));
    const int start = row.line.width();
    if (!stock.known) {
        row.line.pad_to(start + bar_width, marks_.unknown, muted);
        return;
    }
    const auto end_of = [&](std::uint64_t amount) {
        const auto part = static_cast<double>(std::min(amount, stock.total - stock.free)) /
                          static_cast<double>(stock.total);
        return start + static_cast<int>(std::ceil(part * bar_width));
    };
    std::uint64_t placed = 0;
    for (const auto& holding : use.holdings) {
        // A suspended job keeps its memory, and gives up its CPUs.
        placed += of_memory ? holding.memory : holding.job->phase == Phase::suspended ? 0 : holding.cpus;
        const auto cell = job_cell(holding.job);
        if (end_of(placed) > row.line.width())
            row.targets.push_back({row.line.width(), end_of(placed), &use, holding.job});
        row.line.pad_to(end_of(placed), cell.mark, cell.style);
    }
    const auto rest = use.condition == Condition::up ? Cell{marks_.free, {Ink::good, true}}
                                                     : closed_cell(use.condition, marks_);
    row.line.pad_to(end_of(stock.total), marks_.hidden, muted)
        .pad_to(start + bar_width, rest.mark, rest.style);
    row.line
        .add(of_memory ? fmt::format(" {:>5}/{}", memory_text(stock.free), memory_text(stock.total))
                       : fmt::format(" {:>3}/{} CPUs", stock.free, stock.total))
        .add(" free ", muted);
}

/// In the order of the cells.
void Painter::add_holders(const NodeUse& use, MapLine& row) const {
    std::vector<const Job*> jobs;
    for (const auto& slot : use.gpus) {
        if (slot.job != nullptr && std::ranges::count(jobs, slot.job) == 0) jobs.push_back(slot.job);
    }
    for (std::size_t index = 0; index < jobs.size() && row.line.width() < options_.width; ++index) {
        const auto* job = jobs[index];
        const int start = row.line.width();
        const bool same_user = index > 0 && jobs[index - 1]->user == job->user;
        row.line.add(" ").add(same_user ? job->id : job->user + ":" + job->id, job_cell(job).style);
        row.targets.push_back({start, row.line.width(), &use, job});
    }
}

void Painter::add_rows(std::span<const NodeUse* const> nodes, std::vector<MapLine>& lines) const {
    for (const auto* use : nodes) {
        auto& row = lines.emplace_back();
        const auto& node = *use->node;
        row.line.add(node.name, use->condition == Condition::up ? Style{} : muted)
            .pad_to(name_width_)
            .add("  ");
        const auto mode = mode_of(*use);
        if (mode == Mode::gpu) {
            add_gpus(*use, row);
        } else if (mode == Mode::info) {
            const std::array facts{Line(lower_case(node.state)),
                                   Line(node.cpus ? amount(*node.cpus, "CPU") : ""),
                                   Line(node.memory ? memory_text(*node.memory) : ""),
                                   Line(join(node.partitions, ",")), Line(node.features, muted)};
            row.line.add(join_lines(facts, *marks_.glyphs)).add(" ");
        } else {
            add_bar(*use, row);
        }
        if (const auto remark = node_remark(*use, options_.now); !remark.empty())
            row.line.add(" ").add(remark).add(" ");
        if (mode == Mode::gpu) add_holders(*use, row);
        row.line = row.line.cut_end(options_.width, *marks_.glyphs);
        row.targets.push_back({0, unlimited, use});
    }
}

Cell Painter::node_cell(const NodeUse& use) const {
    const Job* holder = nullptr;
    std::tuple<bool, bool, int, int> weight;
    for (const auto& holding : use.holdings) {
        const std::tuple its{selected_.contains(holding.job), scene_.is_mine(*holding.job),
                             total_of(holding.gres, Gres::Kind::gpu), holding.cpus + 1};
        if (its <= weight) continue;
        weight = its;
        holder = holding.job;
    }
    const bool stands_out = std::get<0>(weight) || std::get<1>(weight);
    if (use.condition != Condition::up && !stands_out) return closed_cell(use.condition, marks_);
    const bool of_gpus = !use.gpus.empty() && options_.mode != Mode::cpu && options_.mode != Mode::memory;
    const auto stock = stock_of(use, options_.mode);
    if (of_gpus ? use.count(Use::unknown) > 0 : !stock.known) return {marks_.unknown, muted};
    const auto tenths = [&] {
        return static_cast<int>(
            std::ceil(10 * static_cast<double>(stock.free) / static_cast<double>(stock.total)));
    };
    const int free = use.condition != Condition::up ? 0 : of_gpus ? use.count(Use::free) : tenths();
    if (free > 0) {
        constexpr std::string_view digits = "0123456789+";
        return {digits.substr(std::min(free, 10), 1), stands_out ? job_cell(holder).style : free_style(use)};
    }
    return of_gpus && !stands_out && use.count(Use::stranded) > 0 ? Cell{marks_.stranded, {Ink::error}}
                                                                  : job_cell(holder);
}

void Painter::add_dense(std::span<const NodeUse* const> nodes, std::vector<MapLine>& lines) const {
    const int room = std::min(options_.width, 140) - name_width_ - 1;
    const std::size_t per_line = std::clamp(room / 11, 1, 10) * std::size_t{10};
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        if (index % per_line == 0)
            lines.emplace_back().line.add(nodes[index]->node->name, muted).pad_to(name_width_).add(" ");
        auto& row = lines.back();
        if (index % 10 == 0) row.line.add(" ");
        const auto cell = node_cell(*nodes[index]);
        row.targets.push_back({row.line.width(), row.line.width() + 1, nodes[index]});
        row.line.add(cell.mark, cell.style);
    }
}

void Painter::add_legend(std::vector<MapLine>& lines) const {
    const auto& gpus = scene_.all_gpus;
    const bool of_gpus = gpus.total > 0 && options_.mode != Mode::cpu && options_.mode != Mode::memory;
    const auto any_node = [&](Condition condition) {
        return std::ranges::count(scene_.nodes, condition, &NodeUse::condition) > 0;
    };
    lines.emplace_back();
    const auto add = [&](bool present, Cell cell, std::string_view meaning) {
        if (!present) return;
        const auto entry = Line(cell.mark, cell.style).add(" ").add(meaning, muted);
        if (lines.back().line.width() + 2 + entry.width() > options_.width) lines.emplace_back();
        lines.back().line.add(lines.back().line.empty() ? "" : "  ").add(entry);
    };
    add(options_.dense, {"1-9", {Ink::good, true}}, of_gpus ? "free GPUs" : "tenths free");
    add(options_.dense, {"+", {Ink::good, true}}, "more");
    add(!options_.dense, {marks_.free, {Ink::good, true}}, "free");
    add(true, {marks_.mine, {Ink::odd, true}}, "yours");
    add(true, {marks_.held, {}}, "held");
    add(scene_.suspended > 0, {marks_.suspended, {}}, "suspended");
    add(of_gpus && gpus.shared > 0, {marks_.shared, {}}, "shared");
    add(gpus.hidden > 0 || !of_gpus ||
            std::ranges::any_of(scene_.nodes, [](const NodeUse& use) { return use.gpus.empty(); }),
        {marks_.hidden, muted}, "holder not shown");
    add(of_gpus && gpus.stranded > 0, {marks_.stranded, {Ink::error}}, "stranded");
    add(gpus.unknown > 0, {marks_.unknown, muted}, "unknown");
    for (const auto condition :
         {Condition::reserved, Condition::maintenance, Condition::drained, Condition::down}) {
        add(any_node(condition) || (condition == Condition::drained && any_node(Condition::draining)),
            closed_cell(condition, marks_), to_string(condition));
    }
}

}  // namespace

Line node_remark(const NodeUse& use, Time now) {
    constexpr Time day = 86400;
    if (use.condition != Condition::up) {
        const auto why = use.why_closed();
        return Line(to_string(use.condition), closed_cell(use.condition, marks_for(false)).style)
            .add(why.empty() ? "" : ": " + why, muted);
    }
    if (use.lack == NodeUse::Lack::cpus)
        return Line(fmt::format("{} left", amount(use.free_cpus, "CPU")), {Ink::error});
    if (use.lack == NodeUse::Lack::memory)
        return Line(fmt::format("{} of memory left", memory_text(use.free_memory)), {Ink::error});
    // Maintenance has a banner.
    if (use.coming != nullptr && !use.coming->maintenance && use.coming->start - now < day)
        return Line("reserved in " + span_text(use.coming->start - now), {Ink::accent});
    if (use.reserved_cpus > 0) return Line(amount(use.reserved_cpus, "CPU") + " reserved", {Ink::accent});
    if (use.node->state.contains("PLANNED")) return Line("planned for a job", muted);
    return Line(use.node->state.contains("POWERED_DOWN") ? "powered down" : "", muted);
}

std::vector<MapLine> node_map(const Scene& scene, const MapOptions& options, const Marks& marks) {
    // Nodes without GPUs come last.
    std::map<std::pair<bool, std::string>, std::vector<const NodeUse*>> by_model;
    for (const auto& use : scene.nodes) by_model[{use.gpus.empty(), gpu_model(use)}].push_back(&use);
    const Painter painter(scene, options, marks);
    std::vector<MapLine> lines;
    for (const auto& [model, nodes] : by_model) {
        const auto title =
            fmt::format("{} with {}", amount(nodes.size(), "node"), model.first ? "no GPUs" : model.second);
        if (scene.all_gpus.total > 0) lines.push_back({Line(title, strong)});
        if (options.dense) {
            painter.add_dense(nodes, lines);
        } else {
            painter.add_rows(nodes, lines);
        }
    }
    if (!scene.nodes.empty() && (options.mode != Mode::info || options.dense)) painter.add_legend(lines);
    return lines;
}

}  // namespace ranktop::cluster
