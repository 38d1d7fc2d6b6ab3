#include "view/text/stacks/detail_rows.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "base/breath.hpp"
#include "base/text.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

constexpr Style muted{Ink::muted};
constexpr int name_width = 9;
constexpr std::size_t most_listed = 3;

void add_fact(RowWriter& writer, std::string_view name, const Line& value) {
    writer.add_prose(Line(name, muted).pad_to(name_width).add(value), name_width);
}

using RanksByValue = std::map<std::string_view, RankSet>;

struct Details {
    RanksByValue python_versions, commands;
    std::vector<std::string> pids;
    std::vector<std::uint64_t> sizes;
};

Details details_of(const Group& group) {
    Details details;
    for (const auto* rank : group.members) {
        breathe();
        const auto& process = *rank->process;
        if (!process.python_version.empty())
            details.python_versions[process.python_version].insert(rank->number);
        if (!process.command.empty()) details.commands[process.command].insert(rank->number);
        if (process.pid) details.pids.push_back(std::to_string(*process.pid));
        if (process.rss_bytes) details.sizes.push_back(*process.rss_bytes);
    }
    return details;
}

/// Each value of a field, with its ranks unless all have it.
void add_values(RowWriter& writer, const Group& group, std::string_view name,
                const RanksByValue& ranks_by_value) {
    const bool exhaustive = writer.options().exhaustive;
    std::size_t listed = 0;
    for (const auto& [value, ranks] : ranks_by_value) {
        if (!exhaustive && listed++ == most_listed) {
            add_fact(writer, "",
                     Line(fmt::format("and {} more", ranks_by_value.size() - most_listed), muted));
            return;
        }
        Line line(value);
        if (ranks != group.ranks) {
            line.add(" on " + rank_label(ranks, writer.options().label_width(), writer.glyphs()), muted);
        }
        add_fact(writer, name, line);
    }
}

void add_each_rank(RowWriter& writer, const Group& group) {
    for (const auto* rank : group.members) {
        const auto& process = *rank->process;
        const std::array facts{Line(rank->host), Line(process.pid ? fmt::format("pid {}", *process.pid) : ""),
                               Line(process.rss_bytes ? bytes_text(*process.rss_bytes) : ""),
                               states_line({&process.state, 1})};
        add_fact(writer, fmt::format("rank {} ", rank->number), join_lines(facts, writer.glyphs()));
    }
}

void add_summary(RowWriter& writer, const std::vector<std::string>& pids,
                 const std::vector<std::uint64_t>& sizes) {
    add_fact(writer, "pid",
             pids.empty() ? Line("unknown", muted) : Line(list_text(pids, most_listed, writer.options())));
    if (sizes.empty()) return;
    const auto least = bytes_text(std::ranges::min(sizes));
    const auto most = bytes_text(std::ranges::max(sizes));
    Line memory(least == most ? least : fmt::format("{} to {}", least, most));
    if (sizes.size() > 1)
        memory.add(fmt::format(", {} in all", bytes_text(std::reduce(sizes.begin(), sizes.end()))), muted);
    add_fact(writer, "memory", memory);
}

}  // namespace

std::string list_text(std::span<const std::string> items, std::size_t most, const RowOptions& options) {
    if (options.exhaustive || items.size() <= most) return join(items, ", ");
    return fmt::format("{} and {} more", join(items.first(most), ", "), items.size() - most);
}

void add_detail_rows(RowWriter& writer, const Group& group) {
    const auto& details = group.memo.of([&] { return details_of(group); });
    writer.add_gap();
    if (writer.options().exhaustive) {
        add_each_rank(writer, group);
    } else {
        add_summary(writer, details.pids, details.sizes);
    }
    add_values(writer, group, "Python", details.python_versions);
    add_values(writer, group, "command", details.commands);
}

}  // namespace ranktop
