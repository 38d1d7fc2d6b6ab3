#include "view/text/profile/profile_text.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "view/text/phrases.hpp"
#include "view/text/profile/profile_phrases.hpp"

namespace ranktop {
namespace {

constexpr std::size_t ranks_at_each_end = 6;
constexpr int bar_width = 20;
constexpr int rank_list_width = 16;

using Lines = std::vector<Line>;

void add_heading(Lines& lines, std::string_view title, std::string_view columns) {
    lines.emplace_back();
    lines.emplace_back(title, Style{Ink::accent, true});
    if (!columns.empty()) lines.emplace_back(columns, Style{Ink::muted});
}

Line function_line(const Frame& function) {
    return Line(site_label(function), {function.kind == FrameKind::native ? Ink::native : Ink::plain});
}

void add_hotspots(Lines& lines, const ProfileSummary& summary) {
    if (summary.hotspots.empty()) return;
    add_heading(lines, "Where the time goes", "     OWN   TOTAL  FUNCTION");
    for (const auto& [function, own, total] : summary.hotspots)
        lines.push_back(Line(fmt::format("{:>8}{:>8}  ", share_text(own), share_text(total)))
                            .add(function_line(function)));
}

void add_waiting(Lines& lines, const Profile& profile, const ProfileSummary& summary, bool unicode) {
    std::vector<std::pair<double, int>> order;
    int host_width = 4;
    for (const auto& [rank, waiting] : summary.waiting) {
        if (waiting.share) order.emplace_back(*waiting.share, rank);
        host_width = std::max(host_width, Line(profile.ranks.at(rank).host).width());
    }
    std::ranges::sort(order);
    if (order.empty() || (profile.ranks.size() == 1 && order.back().first == 0)) return;
    if (order.back().first == 0) {
        add_heading(lines, "Waiting for peers", "");
        lines.emplace_back("  No rank was seen to wait.");
        return;
    }
    add_heading(
        lines, "Waiting for peers, least first: the others wait for those at the top",
        fmt::format("    RANK  {:<{}}  WAITING  {:<{}}  MOSTLY IN", "HOST", host_width, "", bar_width));
    const std::size_t hidden =
        order.size() > 2 * ranks_at_each_end + 4 ? order.size() - 2 * ranks_at_each_end : 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
        if (hidden > 0 && i == ranks_at_each_end) {
            lines.emplace_back(
                fmt::format("          {} more, from {} to {}", hidden, share_text(order[i].first),
                            share_text(order[i + hidden - 1].first)),
                Style{Ink::muted});
            i += hidden;
        }
        const auto [share, rank] = order[i];
        Line line(fmt::format("{:>8}  ", rank));
        line.add(profile.ranks.at(rank).host)
            .pad_to(10 + host_width)
            .add(fmt::format("{:>9}  ", share_text(share)));
        const int start = line.width();
        line.pad_to(start + static_cast<int>(std::lround(share * bar_width)), unicode ? "█" : "#",
                    {Ink::odd});
        if (share > 0) line.pad_to(start + bar_width + 2).add(summary.waiting.at(rank).call);
        lines.push_back(std::move(line));
    }
}

void add_hidden_waiting(Lines& lines, const Profile& profile, int width) {
    const auto ends_in_autograd = [](const Stack& stack) {
        return !stack.empty() && stack.frames().back()->file.contains("/torch/autograd/");
    };
    if (profile.plan.native || profile.ranks.size() < 2 ||
        std::ranges::none_of(profile.stacks, ends_in_autograd))
        return;
    const Line note(
        "  This leaves out DDP's wait for gradients inside backward(), which only --native shows.",
        {Ink::odd});
    std::ranges::move(note.wrap(width, 2), std::back_inserter(lines));
}

void add_differences(Lines& lines, const Profile& profile, const ProfileSummary& summary,
                     const Glyphs& glyphs) {
    if (profile.ranks.size() < 2) return;
    if (summary.differences.empty()) {
        add_heading(lines, "Where ranks differ most", "");
        lines.emplace_back("  In no function by more than chance explains.");
        return;
    }
    add_heading(lines, "Where ranks differ most, as shares of a rank's time",
                fmt::format("   LEAST  MEDIAN    MOST  {:<{}}  FUNCTION", "HIGH IN RANKS", rank_list_width));
    for (const auto& [function, least, most, median, high] : summary.differences) {
        Line line(fmt::format("{:>8}{:>8}{:>8}  ", share_text(least.share), share_text(median),
                              share_text(most.share)));
        const int start = line.width();
        line.add(rank_label(high, rank_list_width, glyphs), {Ink::odd, true})
            .pad_to(start + rank_list_width)
            .add("  ");
        lines.push_back(line.add(function_line(function)));
    }
}

}  // namespace

std::string profile_text(const Profile& profile, const ProfileSummary& summary, const TextStyle& style) {
    const auto& glyphs = glyphs_for(style.unicode);
    const int width = style.width.value_or(unlimited);
    Lines lines{Line(profile_title(profile), {Ink::plain, true})};
    std::ranges::move(Line(profile_facts(profile)).wrap(width), std::back_inserter(lines));
    add_hotspots(lines, summary);
    add_waiting(lines, profile, summary, style.unicode);
    add_hidden_waiting(lines, profile, width);
    add_differences(lines, profile, summary, glyphs);
    std::string text;
    for (const auto& line : lines) print_line(text, line.cut_end(width, glyphs), style);
    return text;
}

}  // namespace ranktop
