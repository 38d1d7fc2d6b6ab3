#include "view/text/stacks/snapshot_text.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "model/packed_ranks.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/group_rows.hpp"
#include "view/text/stacks/row_layout.hpp"

namespace ranktop {
namespace {

constexpr int indent = 2;
constexpr std::size_t piece_size = 1 << 16;

void print_wrapped(std::string& text, const Line& line, const TextStyle& style) {
    for (const auto& piece : line.wrap(style.width.value_or(unlimited), indent))
        print_line(text, piece, style);
}

void print_header(std::string& text, const Snapshot& snapshot, std::span<const Group> groups,
                  const TextStyle& style) {
    const auto& glyphs = glyphs_for(style.unicode);
    if (!snapshot.job.command.empty()) print_wrapped(text, Line(snapshot.job.command, {.bold = true}), style);
    print_wrapped(text, job_facts(snapshot, groups, glyphs), style);
    if (snapshot.ended)
        print_wrapped(text, Line("The job has ended. This is the last look at it.", {Ink::odd}), style);
    for (const auto& problem : snapshot.problems) print_wrapped(text, problem_line(problem, glyphs), style);
}

constexpr int width_of_many_ranks = 40;

Line group_heading(const Group& group, bool is_large, const Glyphs& glyphs) {
    const bool several = group.members.size() > 1;
    auto title = mark_of(group, glyphs);
    title.add((several ? "ranks " : "rank ") +
                  (is_large ? rank_label(group.ranks, width_of_many_ranks, glyphs) : group.ranks.to_string()),
              {ink_of(group), true});
    const Line count(several ? amount(group.members.size(), "rank") : "");
    return join_lines(std::array{title, count, group_facts(group, glyphs)}, glyphs);
}

/// A large job that moves is in hundreds of places. The commonest and the rarest say most, and holes come
/// last.
std::span<const Group> middle_of(std::span<const Group> groups) {
    constexpr std::size_t kept_at_each_end = 5;
    const auto stacks = static_cast<std::size_t>(
        std::ranges::count_if(groups, [](const Group& group) { return !group.hole; }));
    if (stacks <= 4 * kept_at_each_end) return {};
    return groups.subspan(kept_at_each_end, stacks - 2 * kept_at_each_end);
}

Line left_out_line(std::span<const Group> groups) {
    std::size_t ranks = 0;
    for (const auto& group : groups) ranks += group.members.size();
    return Line(fmt::format("{} with {} are left out here; the live screen and --format json have all",
                            amount(groups.size(), "stack"), amount(ranks, "rank")),
                {Ink::muted});
}

void print_rows(std::string& text, std::span<const Row> rows, const RowOptions& options,
                const TextStyle& style) {
    const RowLayout layout(rows, options.width, *options.glyphs);
    for (const auto& row : rows) {
        const bool is_prose = row.id.kind == RowKind::text || row.id.kind == RowKind::variable ||
                              row.id.kind == RowKind::remark;
        const auto line = is_prose ? Line(row.guide).add(row.text) : layout.line(row);
        print_line(text, Line().pad_to(indent).add(line), style);
    }
}

}  // namespace

Result<> write_snapshot_text(const Snapshot& snapshot, const SnapshotTextOptions& options,
                             const TextStyle& style, const std::function<Result<>(std::string_view)>& sink) {
    const auto groups = group_ranks_holes_last(snapshot);
    const StackTree tree(groups);
    const bool is_large = snapshot.ranks.size() >= many_ranks;
    const auto left_out = is_large ? middle_of(groups) : std::span<const Group>();
    const RowOptions row_options{.glyphs = &glyphs_for(style.unicode),
                                 .threads = options.threads,
                                 .details = options.details,
                                 .tasks = snapshot.extras.tasks,
                                 .variables = snapshot.extras.locals ? Variables::all : Variables::none,
                                 .exhaustive = !is_large,
                                 .width = style.width ? *style.width - indent : unlimited};
    std::string text;
    print_header(text, snapshot, groups, style);
    for (std::size_t index = 0; index < groups.size(); ++index) {
        text += '\n';
        if (!left_out.empty() && &groups[index] == left_out.data()) {
            print_wrapped(text, left_out_line(left_out), style);
            index += left_out.size() - 1;
            continue;
        }
        print_wrapped(text, group_heading(groups[index], is_large, *row_options.glyphs), style);
        std::vector<Row> rows;
        RowWriter writer(rows, snapshot, row_options);
        add_group_rows(writer, groups[index], tree.partings(index, row_options.partings));
        print_rows(text, rows, row_options, style);
        if (text.size() < piece_size) continue;
        RANKTOP_TRY(sink(text));
        text.clear();
    }
    return sink(text);
}

}  // namespace ranktop
