#include "view/tui/views/usage_columns.hpp"

#include <algorithm>

namespace ranktop::tui {
namespace {

using Kind = UsageColumn::Kind;

constexpr int widest_host = 16;
constexpr int least_sparkline = 8;
constexpr int widest_sparkline = 24;
constexpr int least_place = 16;
constexpr int ample_place = 30;

constexpr UsageColumn figure(Metric metric, int width = 0) {
    return {Kind::figure, metric, width};
}

/// A column, or the sparkline beside it.
struct Wish {
    UsageColumn column;
    bool sparkline = false;
};

/// The most useful first.
constexpr std::array wishes{
    Wish{figure(Metric::cpu)},
    Wish{figure(Metric::ram)},
    Wish{figure(Metric::gpu)},
    Wish{figure(Metric::vram)},
    Wish{figure(Metric::cpu), true},
    Wish{figure(Metric::ram), true},
    Wish{{Kind::host}},
    Wish{figure(Metric::gpu), true},
    Wish{figure(Metric::disk_read)},
    Wish{figure(Metric::disk_write)},
    Wish{figure(Metric::pss)},
    Wish{figure(Metric::threads)},
    Wish{figure(Metric::vram), true},
    Wish{{Kind::place}},
};

/// Shares the room that is left between the sparklines and the place.
void widen(std::vector<UsageColumn>& columns, int room) {
    const auto grow_place = [&](int most) {
        if (columns.back().kind != Kind::place) return;
        const int more = std::clamp(most - columns.back().width, 0, std::max(room, 0));
        columns.back().width += more;
        room -= more;
    };
    grow_place(ample_place);
    const auto count =
        static_cast<int>(std::ranges::count(columns, least_sparkline, &UsageColumn::sparkline));
    const int more = std::clamp(room / std::max(count, 1), 0, widest_sparkline - least_sparkline);
    for (auto& column : columns) column.sparkline += column.sparkline > 0 ? more : 0;
    room -= more * count;
    grow_place(ample_place + room);
}

}  // namespace

std::string_view UsageColumn::heading() const {
    constexpr ByMetric<std::string_view> names{
        {"CPU", "RAM", "GPU", "VRAM", "PSS", "read", "write", "threads"}};
    switch (kind) {
        case Kind::rank: return "rank";
        case Kind::host: return "host";
        case Kind::place: return "where";
        default: return names[metric];
    }
}

std::vector<UsageColumn> all_usage_columns(int rank_width, int host_width, bool has_gpus) {
    std::vector<UsageColumn> all{{.kind = Kind::rank, .width = std::max(rank_width + 2, 5)},
                                 {.kind = Kind::host, .width = std::clamp(host_width, 5, widest_host) + 1},
                                 figure(Metric::cpu, 7),
                                 figure(Metric::ram, 9)};
    if (has_gpus) all.insert(all.end(), {figure(Metric::gpu, 6), figure(Metric::vram, 9)});
    all.insert(all.end(), {figure(Metric::pss, 9),
                           figure(Metric::disk_read, 11),
                           figure(Metric::disk_write, 11),
                           figure(Metric::threads, 9),
                           {.kind = Kind::place, .width = least_place}});
    return all;
}

std::vector<UsageColumn> fitting_usage_columns(std::vector<UsageColumn> all, const UsageColumn& sorted,
                                               int width) {
    std::vector<bool> shown(all.size());
    int room = width;
    const auto grant = [&](const Wish& wish, bool in_any_case = false) {
        const auto found =
            std::ranges::find_if(all, [&](const UsageColumn& column) { return column.is(wish.column); });
        if (found == all.end()) return;
        const auto index = static_cast<std::size_t>(found - all.begin());
        if (wish.sparkline) {
            if (!shown[index] || found->kind != Kind::figure || found->sparkline > 0 ||
                room <= least_sparkline)
                return;
            found->sparkline = least_sparkline;
            room -= least_sparkline + 1;
        } else if (!shown[index] && (in_any_case || found->width <= room)) {
            shown[index] = true;
            room -= found->width;
        }
    };
    grant({all.front()}, true);
    grant({sorted}, true);
    grant({sorted, true});
    for (const auto& wish : wishes) grant(wish);

    std::vector<UsageColumn> columns;
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (shown[index]) columns.push_back(all[index]);
    }
    widen(columns, room);
    return columns;
}

}  // namespace ranktop::tui
