#include "view/tui/header.hpp"

#include <utility>

#include "view/text/phrases.hpp"

namespace ranktop::tui {
namespace {

using std::chrono::seconds;

/// Longer than the default refresh, so that a screen which keeps up needs no timer.
constexpr seconds just_now{2};

}  // namespace

Line title_line(std::string_view heading, const Line& status, int width, const Glyphs& glyphs) {
    auto left = Line(" ranktop", {Ink::accent, true}).add("  ");
    const auto right = Line(" ").add(status).add(" ");
    left.add(command_label(heading, width - left.width() - right.width() - 1), {.bold = true});
    return spread(left, right, width, glyphs);
}

Line age_line(const Snapshot& snapshot, Duration age, Duration refresh, const Glyphs& glyphs) {
    const auto when = age < just_now ? "just now" : duration_text(age) + " ago";
    if (snapshot.ended) {
        return Line("job ended", {Ink::error, true})
            .add(glyphs.separator, {Ink::muted})
            .add("seen " + when, {Ink::muted});
    }
    if (age > (refresh * 2) + just_now)
        return Line(glyphs.problem, {Ink::odd, true}).add(" updated " + when, {Ink::odd});
    return Line(glyphs.usual, {Ink::good}).add(" updated " + when, {Ink::muted});
}

Duration age_line_lifetime(Duration age) {
    return age < just_now ? just_now - age : seconds(1) - (age % seconds(1));
}

std::vector<Line> problem_lines(const Snapshot& snapshot, int width, int most, const Glyphs& glyphs) {
    std::vector<Line> lines;
    if (most <= 0) return lines;
    for (const auto& problem : snapshot.problems) {
        for (const auto& piece : problem_line(problem, glyphs).wrap(width - 2, 2))
            lines.push_back(Line(" ").add(piece));
        if (std::cmp_less_equal(lines.size(), most)) continue;
        lines.resize(most);
        const auto count = snapshot.problems.size();
        auto rest = Line(" i", {Ink::accent, true});
        rest.add(count == 1 ? " shows it all " : " shows all " + amount(count, "problem") + " ",
                 {Ink::muted});
        lines.back() = spread(lines.back(), rest, width, glyphs);
        break;
    }
    return lines;
}

}  // namespace ranktop::tui
