#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/cluster/filter.hpp"

namespace ranktop::cluster {

enum class Column {
    id,
    name,
    user,
    account,
    partition,
    qos,
    state,
    priority,
    nodes,
    gpus,
    cpus,
    memory,
    used,
    left,
    start,
    where
};

inline constexpr int column_count = static_cast<int>(Column::where) + 1;

std::string_view to_string(Column column);
Result<std::vector<Column>> parse_columns(std::string_view list);

struct Order {
    /// With none: the viewer's jobs first, then by state, user and id.
    std::optional<Column> column;
    /// Otherwise amounts fall and all else rises.
    bool reversed = false;

    /// `gpus`, or `-gpus` for the reverse.
    static Result<Order> parse(std::string_view text);
};

void sort_jobs(std::vector<const Job*>& jobs, Order order, const Viewer& viewer);

/// Which arrays show each of their tasks.
struct Folding {
    bool unfolded = false;
    std::set<std::uint32_t> exceptions;

    [[nodiscard]] bool is_open(std::uint32_t array) const { return unfolded != exceptions.contains(array); }
};

/// A job, or the tasks of one array that are in the same state.
struct JobRow {
    const Job* job = nullptr;        ///< The first, where there are several.
    std::vector<const Job*> folded;  ///< All of them, where there are several.
    bool foldable = false;

    [[nodiscard]] std::span<const Job* const> jobs() const {
        return folded.empty() ? std::span<const Job* const>(&job, 1) : folded;
    }
};

/// A fold stands where the first of its tasks would.
std::vector<JobRow> fold_arrays(std::span<const Job* const> jobs, const Folding& folding);

/// `12_[0-3,7]` for a fold.
std::string id_of(const JobRow& row);

}  // namespace ranktop::cluster
