#include "view/text/verdict_text.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

constexpr int margin = 2;
constexpr int least_label_width = 12;
constexpr int most_label_width = 18;

std::string label_of(const RankSet& ranks, const Glyphs& glyphs) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + rank_label(ranks, most_label_width, glyphs);
}

std::string file_and_line(const Place& place) {
    if (place.file.empty()) return {};
    const std::string file(base_name(place.file));
    return place.line ? fmt::format("{}:{}", file, *place.line) : file;
}

/// `dataset.py:88 in __getitem__:  with open(path) as f:`.
Line place_line(const Place& place) {
    Line line(file_and_line(place), {ink_of_file(place.file)});
    line.add(line.empty() ? "in " : " in ", {Ink::muted}).add(place.function);
    if (!place.source.empty()) line.add(":  ", {Ink::muted}).add(place.source, {.bold = true});
    return line;
}

class Table {
public:
    Table(int label_width, int width, std::vector<Line>& lines)
        : indent_(margin + label_width + 1), width_(width), lines_(lines) {}

    void add(std::string_view label, Style style, const Line& text) {
        auto start = Line().pad_to(margin).add(label, style);
        const int room = width_ == unlimited ? unlimited : std::max(width_ - indent_, 20);
        for (const auto& piece : text.wrap(room))
            lines_.push_back(std::exchange(start, {}).pad_to(indent_).add(piece));
    }

private:
    int indent_;
    int width_;
    std::vector<Line>& lines_;
};

}  // namespace

Ink ink_of(Verdict::Kind kind) {
    switch (kind) {
        case Verdict::Kind::hung: return Ink::error;
        case Verdict::Kind::healthy: return Ink::good;
        case Verdict::Kind::unknown: return Ink::muted;
        default: return Ink::odd;
    }
}

Line verdict_headline(const Verdict& verdict) {
    std::string word(to_string(verdict.kind));
    std::ranges::transform(word, word.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
    Line line(word, {ink_of(verdict.kind), true});
    if (verdict.kind == Verdict::Kind::hung && !verdict.certain)
        line.add(" (likely)", {ink_of(verdict.kind)});
    return line.add(": ").add(verdict.summary);
}

std::vector<Line> verdict_lines(const Verdict& verdict, int width, const Glyphs& glyphs) {
    auto lines = verdict_headline(verdict).wrap(width, margin);
    int label_width = least_label_width;
    for (const auto& finding : verdict.findings)
        label_width = std::max(label_width, Line(label_of(finding.ranks, glyphs)).width() + 1);
    Table table(label_width, width, lines);

    for (const auto& finding : verdict.findings) {
        const bool is_culprit = finding.role == Finding::Role::culprit;
        const bool shows_source = finding.place && (is_culprit || verdict.culprits.empty());
        Line text(finding.text);
        if (finding.place && !shows_source) {
            const auto at = file_and_line(*finding.place);
            text.add(at.empty() ? ", in " : ", at ", {Ink::muted})
                .add(at.empty() ? finding.place->function : at, {ink_of_file(finding.place->file)});
        }
        table.add(label_of(finding.ranks, glyphs),
                  is_culprit ? Style{ink_of(verdict.kind), true} : Style{Ink::accent}, text);
        if (shows_source) table.add("", {}, place_line(*finding.place));
    }
    std::string_view label = "evidence";
    for (const auto& note : verdict.evidence)
        table.add(std::exchange(label, ""), {Ink::muted}, Line(note, {Ink::muted}));
    if (!verdict.next.empty()) table.add("next", {Ink::good, true}, Line(verdict.next));
    return lines;
}

std::string verdict_text(const Verdict& verdict, const TextStyle& style) {
    std::string text;
    for (const auto& line :
         verdict_lines(verdict, style.width.value_or(unlimited), glyphs_for(style.unicode)))
        print_line(text, line, style);
    return text;
}

}  // namespace ranktop
