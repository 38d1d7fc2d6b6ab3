#include "view/cluster/job_table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "model/cluster_units.hpp"
#include "view/cluster/words.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cluster {
namespace {

constexpr int gap = 2;
constexpr int mark_width = 2;
constexpr int widest_text = 32;

bool is_amount(Column column) {
    return column >= Column::priority && column <= Column::left;
}

Style state_style(Phase phase) {
    switch (phase) {
        case Phase::running: return {Ink::good};
        case Phase::suspended: return {Ink::error};
        case Phase::pending: return {Ink::native};
        default: return muted;
    }
}

/// For tasks that wait, the amounts are those of one; for those that run, their sum.
std::uint64_t sum_of(const JobRow& row, auto amount_of) {
    if (row.job->phase == Phase::pending) return amount_of(*row.job);
    std::uint64_t sum = 0;
    for (const auto* job : row.jobs()) sum += amount_of(*job);
    return sum;
}

/// An array's list of tasks can run to kilobytes. It keeps its first and its last.
std::string shortened(std::string id, const Glyphs& glyphs) {
    constexpr std::size_t longest = 24;
    const auto head = id.rfind(',', longest / 2);
    const auto first = head == std::string::npos ? id.find(',') : head;
    if (id.size() <= longest || first == id.rfind(',')) return id;
    return id.substr(0, first + 1).append(glyphs.ellipsis).append(id.substr(id.rfind(',')));
}

Line count_cell(std::uint64_t count) {
    return count == 0 ? Line("-", muted) : Line(std::to_string(count));
}

Line span_cell(std::optional<std::int64_t> seconds) {
    return seconds ? Line(span_text(*seconds)) : Line("-", muted);
}

Line text_cell(std::string_view text, Style style = {}) {
    return text.empty() ? Line("-", muted) : Line(text, style);
}

Line gpus_cell(const JobRow& row) {
    const auto gpus = sum_of(row, [](const Job& job) { return job.gpus; });
    const auto shards = sum_of(row, [](const Job& job) { return job.shards; });
    return gpus == 0 && shards > 0 ? Line(fmt::format("{}sh", shards)) : count_cell(gpus);
}

Line where_cell(const JobRow& row) {
    const auto& job = *row.job;
    const auto tasks = [&] {
        std::size_t count = 0;
        for (const auto* task : row.jobs()) count += task->tasks;
        return count;
    }();
    Line line(tasks > 1 ? amount(tasks, "task") + (job.phase == Phase::pending ? ": " : " on ") : "", muted);
    if (job.phase == Phase::pending) return line.add(plain_reason(job));
    constexpr std::size_t most_named = 8;
    std::vector<std::string_view> named;
    for (const auto* task : row.jobs()) {
        if (std::ranges::count(named, task->nodes) > 0) continue;
        if (named.size() == most_named) return line.add(" and more", muted);
        line.add(named.empty() ? "" : ",").add(task->nodes);
        named.emplace_back(task->nodes);
    }
    return line;
}

}  // namespace

JobTable::JobTable(const Scene& scene, Options options,
                   std::initializer_list<std::span<const JobRow>> samples, const Glyphs& glyphs)
    : scene_(scene), options_(std::move(options)), glyphs_(glyphs) {
    for (const auto column : options_.columns) {
        int width = heading(column).width();
        const int widest = column == Column::where ? 2 * widest_text : widest_text;
        for (const auto rows : samples) {
            for (const auto& row : rows) width = std::max(width, std::min(cell(row, column).width(), widest));
        }
        places_.push_back({.column = column, .width = width});
    }
    shrink();
    int start = mark_width;
    for (auto& place : places_) {
        place.start = start;
        start += place.width + gap;
    }
}

void JobTable::shrink() {
    const auto excess = [&] {
        std::int64_t total = mark_width - gap;
        for (const auto& place : places_) total += place.width + gap;
        return static_cast<int>(std::max<std::int64_t>(total - options_.width, 0));
    };
    const auto narrow = [&](Column column, int least) {
        const auto place = std::ranges::find(places_, column, &Place::column);
        if (place != places_.end())
            place->width = std::max(place->width - excess(), std::min(place->width, least));
    };
    narrow(Column::where, 36);
    narrow(Column::name, 14);
    narrow(Column::id, 14);
    narrow(Column::account, 10);
    narrow(Column::user, 10);
    narrow(Column::where, 24);
    narrow(Column::name, 8);
    for (const auto column : options_.spare) {
        if (excess() > 0) std::erase_if(places_, [&](const Place& place) { return place.column == column; });
    }
}

Line JobTable::heading(Column column) const {
    const auto name = column == Column::state   ? "ST"
                      : column == Column::where ? "NODES OR REASON"
                                                : upper_case(to_string(column));
    if (options_.order.column != column) return Line(name, muted);
    const bool falls = is_amount(column) && column != Column::left;
    return Line(name, {Ink::accent})
        .add(falls != options_.order.reversed ? glyphs_.down : glyphs_.up, {Ink::accent});
}

Line JobTable::cell(const JobRow& row, Column column) const {
    const auto& job = *row.job;
    switch (column) {
        case Column::id:
            return Line(options_.raw_ids && row.folded.empty() ? std::to_string(job.raw_id)
                                                               : shortened(id_of(row), glyphs_),
                        scene_.is_mine(job) ? strong : Style{});
        case Column::name: return text_cell(job.name);
        case Column::user: return text_cell(job.user, scene_.style_of(job));
        case Column::account: return text_cell(job.account);
        case Column::partition: return text_cell(job.partition);
        case Column::qos: return text_cell(job.qos);
        case Column::state: return Line(short_job_state(job.state), state_style(job.phase));
        case Column::priority: return text_cell(job.priority ? std::to_string(*job.priority) : "");
        case Column::nodes: return count_cell(job.node_count);
        case Column::gpus: return gpus_cell(row);
        case Column::cpus: return count_cell(sum_of(row, [](const Job& task) { return task.cpus; }));
        case Column::memory:
            return text_cell(
                job.memory ? memory_text(sum_of(row, [](const Job& task) { return task.memory.value_or(0); }))
                           : "");
        case Column::used: return span_cell(job.phase == Phase::pending ? std::nullopt : job.used_seconds);
        case Column::left: return span_cell(job.left_seconds());
        case Column::start: return text_cell(expected_start_text(job, options_.now));
        case Column::where: return where_cell(row);
    }
    return {};
}

Line JobTable::joined(auto cell_of) const {
    Line line;
    for (const auto& place : places_) {
        auto text = cell_of(place.column);
        if (options_.width != unlimited && &place != &places_.back())
            text = text.cut_end(place.width, glyphs_);
        const int start =
            place.start + (is_amount(place.column) ? place.width - text.width() : 0) - mark_width;
        line.pad_to(std::max(start, line.empty() ? 0 : line.width() + 1)).add(text);
    }
    return line;
}

Line JobTable::headings() const {
    return Line()
        .pad_to(mark_width)
        .add(joined([&](Column column) { return heading(column); }))
        .cut_end(options_.width, glyphs_);
}

Line JobTable::line(const JobRow& row) const {
    Line line(row.foldable ? (row.folded.empty() ? glyphs_.unfolded : glyphs_.folded) : "", muted);
    line.pad_to(mark_width).add(joined([&](Column column) { return cell(row, column); }));
    return line.cut_end(options_.width, glyphs_);
}

}  // namespace ranktop::cluster
