#include "analysis/cluster/listing.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::cluster {
namespace {

constexpr std::array<std::string_view, column_count> column_names{
    "id",    "name", "user", "account", "partition", "qos",  "state", "priority",
    "nodes", "gpus", "cpus", "memory",  "used",      "left", "start", "where"};

constexpr std::int64_t last = INT64_MAX;

std::string_view tasks_of(const Job& job) {
    const auto tasks = std::string_view(job.id).substr(job.id.find('_') + 1);
    const auto inner = tasks.substr(tasks.starts_with('[') ? 1 : 0);
    return inner.substr(0, inner.find_first_of("%]"));
}

std::uint32_t first_task_of(const Job& job) {
    const auto tasks = tasks_of(job);
    return parse_number<std::uint32_t>(tasks.substr(0, tasks.find_first_of(",-"))).value_or(0);
}

struct SortKey {
    std::int64_t number = 0;
    std::string_view text;

    auto operator<=>(const SortKey&) const = default;
};

SortKey key_of(const Job& job, Column column) {
    switch (column) {
        case Column::id: return {job.array_id != 0 ? job.array_id : job.raw_id};
        case Column::name: return {0, job.name};
        case Column::user: return {0, job.user};
        case Column::account: return {0, job.account};
        case Column::partition: return {0, job.partition};
        case Column::qos: return {0, job.qos};
        case Column::state: return {static_cast<int>(job.phase), job.state};
        case Column::priority: return {-std::max<std::int64_t>(job.priority.value_or(-1), -1)};
        case Column::nodes: return {-job.node_count};
        case Column::gpus: return {-job.gpus};
        case Column::cpus: return {-job.cpus};
        case Column::memory: return {-static_cast<std::int64_t>(job.memory.value_or(0) >> 1)};
        case Column::used: return {-job.used_seconds.value_or(0)};
        case Column::left: return {job.left_seconds().value_or(last)};
        case Column::start: return {job.start == 0 ? last : job.start};
        case Column::where: return {job.nodes.empty() ? 1 : 0, job.nodes.empty() ? job.reason : job.nodes};
    }
    return {};
}

Result<Column> parse_column(std::string_view name) {
    static const std::map<std::string_view, std::string_view> aliases{
        {"jobid", "id"},  {"gpu", "gpus"},     {"cpu", "cpus"},      {"mem", "memory"},
        {"time", "used"}, {"reason", "where"}, {"prio", "priority"}, {"nodelist", "where"}};
    const auto word = lower_case(name);
    const auto* found = std::ranges::find(column_names, aliases.contains(word) ? aliases.at(word) : word);
    if (found != column_names.end()) return static_cast<Column>(found - column_names.begin());
    return fail(fmt::format("there is no column '{}'", name), "use " + join(column_names, ", "));
}

}  // namespace

std::string_view to_string(Column column) {
    return column_names.at(static_cast<std::size_t>(column));
}

Result<std::vector<Column>> parse_columns(std::string_view list) {
    std::vector<Column> columns;
    for (const auto name : split_words(list, ",; \t")) {
        RANKTOP_LET(column, parse_column(name));
        if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
    if (columns.empty()) return fail("no column is named", "use " + join(column_names, ", "));
    return columns;
}

Result<Order> Order::parse(std::string_view text) {
    text = trim(text);
    const bool reversed = text.starts_with('-');
    RANKTOP_LET(column, parse_column(text.substr(reversed ? 1 : 0)));
    return Order{column, reversed};
}

void sort_jobs(std::vector<const Job*>& jobs, Order order, const Viewer& viewer) {
    struct Entry {
        SortKey key;
        std::uint64_t id;
        const Job* job;
    };
    std::vector<Entry> entries;
    entries.reserve(jobs.size());
    for (const auto* job : jobs) {
        const auto key =
            order.column ? key_of(*job, *order.column)
                         : SortKey{(viewer.owns(*job) ? 0 : 100) + static_cast<int>(job->phase), job->user};
        const auto id = job->array_id == 0 ? std::uint64_t{job->raw_id} << 32
                                           : (std::uint64_t{job->array_id} << 32) + first_task_of(*job);
        entries.push_back({key, id, job});
    }
    std::ranges::sort(entries, [&](const Entry& left, const Entry& right) {
        const auto by_key = left.key <=> right.key;
        if (std::is_neq(by_key)) return std::is_lt(by_key) != order.reversed;
        return left.id < right.id;
    });
    std::ranges::transform(entries, jobs.begin(), &Entry::job);
}

std::vector<JobRow> fold_arrays(std::span<const Job* const> jobs, const Folding& folding) {
    std::vector<JobRow> rows;
    std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> first_rows;
    for (const auto* job : jobs) {
        if (job->array_id == 0) {
            rows.push_back({job});
            continue;
        }
        const auto [first, added] = first_rows.try_emplace({job->array_id, job->state}, rows.size());
        if (!added) rows[first->second].foldable = true;
        if (added || folding.is_open(job->array_id)) {
            rows.push_back({.job = job, .foldable = !added});
            continue;
        }
        auto& row = rows[first->second];
        if (row.folded.empty()) row.folded.push_back(row.job);
        row.folded.push_back(job);
    }
    return rows;
}

std::string id_of(const JobRow& row) {
    if (row.folded.empty()) return row.job->id;
    std::vector<std::pair<std::uint32_t, const Job*>> tasks;
    tasks.reserve(row.folded.size());
    for (const auto* job : row.folded) tasks.emplace_back(first_task_of(*job), job);
    std::ranges::sort(tasks);
    std::vector<std::string> ranges;
    for (std::size_t first = 0, end = 1; first < tasks.size(); first = end++) {
        const auto is_single = [&](std::size_t index) { return tasks[index].second->tasks == 1; };
        while (end < tasks.size() && is_single(first) && is_single(end) &&
               tasks[end].first == tasks[end - 1].first + 1)
            ++end;
        ranges.push_back(end - first == 1 ? std::string(tasks_of(*tasks[first].second))
                                          : fmt::format("{}-{}", tasks[first].first, tasks[end - 1].first));
    }
    return fmt::format("{}_[{}]", row.job->array_id, join(ranges, ","));
}

}  // namespace ranktop::cluster
