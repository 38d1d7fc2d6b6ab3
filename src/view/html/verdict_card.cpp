#include <fmt/core.h>

#include "view/html/elements.hpp"
#include "view/html/sections.hpp"
#include "view/text/markup.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::html {
namespace {

std::string entry(std::string_view name, std::string_view inner) {
    return inner.empty() ? "" : element("dt", "", name) + element("dd", "", inner);
}

std::string place_markup(const Place& place) {
    auto text = fmt::format("rank {} in <code>{}</code>", place.rank, escape_markup(place.function));
    const auto line = place.line ? fmt::format(":{}", *place.line) : "";
    if (!place.file.empty()) text += " " + text_element("code", "file", place.file + line);
    return text + text_element("pre", "source", place.source);
}

}  // namespace

std::string verdict_card(const Verdict& verdict) {
    const auto word = to_string(verdict.kind);
    auto basis = fmt::format("observed for {:.1f} s", verdict.observed_seconds);
    if (verdict.kind != Verdict::Kind::unknown) basis.insert(0, verdict.certain ? "certain · " : "likely · ");
    std::string evidence;
    for (const auto& line : verdict.evidence) evidence += text_element("li", "", line);
    std::string doings;
    for (const auto& finding : verdict.findings) {
        if (finding.role == Finding::Role::culprit)
            doings += text_element("div", "doing", ranks_text(finding.ranks, 60) + ' ' + finding.text);
    }
    const auto facts =
        entry("Look at", verdict.culprits.empty()
                             ? ""
                             : text_element("b", "culprits", ranks_text(verdict.culprits, 200))) +
        entry("What", doings) + entry("Where", verdict.where ? place_markup(*verdict.where) : "") +
        entry("Evidence", evidence.empty() ? "" : element("ul", "", evidence)) +
        entry("Next", escape_markup(verdict.next));
    return element("div", fmt::format("card {}", word),
                   element("p", "", element("b", "badge", word) + " " + element("span", "muted", basis)) +
                       text_element("p", "summary", verdict.summary) + element("dl", "", facts));
}

}  // namespace ranktop::html
