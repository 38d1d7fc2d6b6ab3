#include "view/tui/banner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "view/text/phrases.hpp"
#include "view/text/verdict_text.hpp"
#include "view/tui/marks.hpp"

namespace ranktop::tui {
namespace {

constexpr std::chrono::seconds fresh{5};
constexpr int corner_width = 16;
constexpr int widest_label = 20;

Line culprit_line(const Verdict& verdict, const Glyphs& glyphs) {
    const auto found = std::ranges::find(verdict.findings, Finding::Role::culprit, &Finding::role);
    if (found == verdict.findings.end() || verdict.summary.contains(found->text)) return {};
    const auto name =
        fmt::format("{} rank{} {} ", marks_of(glyphs).culprit, found->ranks.size() == 1 ? "" : "s",
                    rank_label(found->ranks, widest_label, glyphs));
    return Line(name, {ink_of(verdict.kind), true}).add(found->text);
}

}  // namespace

Line judgement_age(const Judgement& judgement, WallClock::time_point now) {
    if (judgement.in_doubt) return Line("checking again", {Ink::accent});
    const auto age = now - judgement.at;
    return age < fresh ? Line() : Line("as of " + duration_text(age) + " ago", {Ink::muted});
}

std::vector<Line> banner_lines(const Verdict& verdict, const std::optional<Line>& corner, int width, int most,
                               const Glyphs& glyphs) {
    if (most <= 0) return {};
    const int room = std::max(1, width - 2);
    auto headline = verdict_headline(verdict);
    auto lines = headline.wrap(room, 2);
    const auto culprit = culprit_line(verdict, glyphs);
    if (!culprit.empty() && std::ssize(lines) < most) {
        std::ranges::move(culprit.wrap(room, 2), std::back_inserter(lines));
    } else if (!culprit.empty() && lines.back().width() < room / 2) {
        lines = headline.add("  ").add(culprit).wrap(room, 2);
    }
    if (std::ssize(lines) > most) {
        lines[most - 1] = lines[most - 1].add(lines[most].slice(1, room)).cut_end(room, glyphs);
        lines.resize(most);
    } else if (corner && std::ssize(lines) < most && lines.back().width() + corner_width > room) {
        lines.emplace_back();
    }
    if (corner && !corner->empty()) lines.back() = spread(lines.back(), *corner, room, glyphs);
    for (auto& line : lines) line = Line(" ").add(line);
    return lines;
}

Line pending_banner(std::string_view word, std::string_view reason) {
    return Line(" ").add(word, {Ink::accent, true}).add(": ", {Ink::muted}).add(reason, {Ink::muted});
}

}  // namespace ranktop::tui
