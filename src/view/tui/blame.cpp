#include "view/tui/blame.hpp"

#include "analysis/rank_sets.hpp"
#include "view/text/phrases.hpp"
#include "view/text/verdict_text.hpp"
#include "view/tui/marks.hpp"

namespace ranktop::tui {
namespace {

constexpr int widest_label = 14;

std::string word_for(Verdict::Kind kind, bool several) {
    if (kind == Verdict::Kind::busy) return "awaited";
    return std::string(kind == Verdict::Kind::slow ? "straggler" : "culprit") + (several ? "s" : "");
}

}  // namespace

RankSet Blame::among(const Group& group) const {
    return common_ranks(ranks_, group.ranks);
}

Line Blame::mark(const Glyphs& glyphs) const {
    return Line(marks_of(glyphs).culprit, {ink_of(kind_), true});
}

Ink Blame::ink(const Group& group) const {
    return group.hole || among(group).empty() ? ink_of(group) : ink_of(kind_);
}

Line Blame::title(const Group& group, int width, const Glyphs& glyphs) const {
    if (group.hole || among(group) != group.ranks) return group_title(group, width, glyphs);
    return mark(glyphs).add(" " + rank_label(group.ranks, width - 2, glyphs), {ink_of(kind_), true});
}

Line Blame::note(const Group& group, const Glyphs& glyphs) const {
    const auto blamed = among(group);
    if (blamed.empty()) return {};
    auto text = word_for(kind_, blamed.size() > 1);
    if (blamed != group.ranks) text += ": " + rank_label(blamed, widest_label, glyphs);
    return Line(text, {ink_of(kind_), true});
}

}  // namespace ranktop::tui
