#include "view/tui/views/usage_table.hpp"

#include <algorithm>
#include <tuple>

#include "base/breath.hpp"
#include "model/packed_ranks.hpp"

namespace ranktop::tui {
namespace {

using Kind = UsageColumn::Kind;

constexpr int least_height_for_total = 6;

struct Keyed {
    bool unknown = false;  ///< Those go last either way.
    double value = 0;
    std::string_view host;
    const Rank* rank = nullptr;
    int number = rank->number;
};

Keyed key_of(const Rank& rank, const RankHistory* history, const UsageColumn& column) {
    // Shorter names go first, so that `n9` comes before `n10`.
    if (column.kind == Kind::host)
        return {rank.host.empty(), static_cast<double>(rank.host.size()), rank.host, &rank};
    if (column.kind != Kind::figure) return {.value = static_cast<double>(rank.number), .rank = &rank};
    const auto value = latest_figure(rank, history, column.metric);
    return {.unknown = !value, .value = value.value_or(0), .rank = &rank};
}

bool is_outlier(const RankHistory* history) {
    return history != nullptr && std::ranges::any_of(all_metrics, [&](Metric metric) {
               return history->standing(metric) != Standing::usual;
           });
}

bool keeps_growing(const RankHistory* history) {
    return history != nullptr && (history->growth(Metric::ram) || history->growth(Metric::vram));
}

}  // namespace

std::optional<double> latest_figure(const Rank& rank, const RankHistory* history, Metric metric) {
    if (history != nullptr) return history->latest()[metric];
    const auto bytes = rank.process->rss_bytes;
    return metric == Metric::ram && bytes ? std::optional(static_cast<double>(*bytes)) : std::nullopt;
}

void UsageTable::add(const Snapshot& snapshot) {
    // For a large job the history would take a fifth of all memory, so it lasts only while the table is open.
    if (snapshot.ranks.size() >= many_ranks && !snapshot.extras.usage) return forget();
    history_.add(snapshot);
    Marked marked;
    for (const auto& rank : snapshot.ranks) {
        breathe();
        marked.outliers += is_outlier(history_.of(rank.number)) ? 1 : 0;
        marked.growing += keeps_growing(history_.of(rank.number)) ? 1 : 0;
    }
    marked_ = marked;
}

void UsageTable::forget() {
    history_ = {};
    marked_ = {};
}

void UsageTable::present(const Scene& scene, Size room) {
    scene_ = &scene;
    room_ = room;
    const auto& ranks = scene.snapshot->ranks;
    std::size_t host_width = 0;
    bool has_gpus = !scene.snapshot->gpus.empty();
    for (const auto& rank : ranks) {
        host_width = std::max(host_width, rank.host.size());
        if (const auto* history = has_gpus ? nullptr : history_.of(rank.number))
            has_gpus |= history->latest()[Metric::vram].has_value();
    }
    const auto rank_width = std::to_string(ranks.empty() ? 0 : ranks.back().number).size();
    all_columns_ = all_usage_columns(static_cast<int>(rank_width), static_cast<int>(host_width), has_gpus);
    arrange();
}

void UsageTable::arrange() {
    columns_ = fitting_usage_columns(all_columns_, sorted_, room_.width);
    std::vector<Keyed> keyed;
    keyed.reserve(scene_->snapshot->ranks.size());
    for (const auto& rank : scene_->snapshot->ranks)
        keyed.push_back(key_of(rank, history_.of(rank.number), sorted_));
    const auto goes_before = [this](const Keyed& left, const Keyed& right) {
        const auto& first = descending_ ? right : left;
        const auto& second = descending_ ? left : right;
        return std::tie(left.unknown, first.value, first.host, left.number) <
               std::tie(right.unknown, second.value, second.host, right.number);
    };
    if (!std::ranges::is_sorted(keyed, goes_before)) std::ranges::sort(keyed, goes_before);
    order_.clear();
    for (const auto& entry : keyed) order_.push_back(entry.rank);
    scroll(0);
}

void UsageTable::sort_by(const UsageColumn& column) {
    sorted_ = column;
    descending_ = column.kind == Kind::figure;
    scroll_ = 0;
    arrange();
}

void UsageTable::sort_by_neighbour(int distance) {
    const auto sortable = std::span(all_columns_).first(all_columns_.size() - 1);
    const auto now =
        std::ranges::find_if(sortable, [this](const UsageColumn& column) { return column.is(sorted_); });
    sort_by(sortable[(now - sortable.begin() + distance + std::ssize(sortable)) % std::ssize(sortable)]);
}

void UsageTable::reverse() {
    descending_ = !descending_;
    scroll_ = 0;
    arrange();
}

void UsageTable::click_heading(int x) {
    const auto hit = std::ranges::find_if(columns_, [&](const UsageColumn& column) {
        x -= column.whole_width();
        return x < 0;
    });
    if (hit == columns_.end() || hit->kind == Kind::place) return;
    if (hit->is(sorted_)) {
        reverse();
    } else {
        sort_by(*hit);
    }
}

int UsageTable::pinned_rows() const {
    return (room_.height >= 2 ? 1 : 0) +
           (room_.height >= least_height_for_total && order_.size() > 1 ? 1 : 0);
}

int UsageTable::rows_in_sight() const {
    return room_.height - pinned_rows();
}

void UsageTable::scroll(int distance) {
    scroll_ =
        std::clamp(scroll_ + distance, 0, std::max(0, static_cast<int>(order_.size()) - rows_in_sight()));
}

void UsageTable::reveal(int rank) {
    const int place = static_cast<int>(place_of(rank));
    scroll_ = std::min(std::max(scroll_, place + 1 - rows_in_sight()), place);
    scroll(0);
}

std::size_t UsageTable::place_of(int rank) const {
    const auto found = std::ranges::find(order_, rank, &Rank::number);
    return found == order_.end() ? 0 : found - order_.begin();
}

int UsageTable::rank_below(int rank, int distance) const {
    return rank_at(std::clamp(static_cast<long>(place_of(rank)) + distance, 0L, std::ssize(order_) - 1));
}

std::optional<int> UsageTable::rank_in_row(int row) const {
    row -= pinned_rows();
    if (row < 0 || row >= rows_in_sight() || row + scroll_ >= std::ssize(order_)) return std::nullopt;
    return rank_at(row + scroll_);
}

std::optional<int> UsageTable::next_marked(int rank) const {
    const auto start = place_of(rank);
    for (std::size_t step = 1; step <= order_.size(); ++step) {
        const int number = rank_at((start + step) % order_.size());
        const auto* history = history_.of(number);
        if (is_outlier(history) || keeps_growing(history) || scene_->blame.ranks().contains(number))
            return number;
    }
    return std::nullopt;
}

}  // namespace ranktop::tui
