#pragma once

#include <string_view>

#include "analysis/groups.hpp"
#include "model/verdict.hpp"
#include "view/text/line.hpp"

namespace ranktop::tui {

/// Makes the ranks that a verdict names stand out among the groups.
class Blame {
public:
    Blame() = default;
    explicit Blame(const Verdict& verdict) : ranks_(verdict.culprits), kind_(verdict.kind) {}

    [[nodiscard]] const RankSet& ranks() const { return ranks_; }
    [[nodiscard]] RankSet among(const Group& group) const;

    /// A culprit's mark, without a space.
    [[nodiscard]] Line mark(const Glyphs& glyphs) const;

    /// Like `ink_of` and `group_title`, but a group with a culprit has the verdict's colour and mark.
    [[nodiscard]] Ink ink(const Group& group) const;
    [[nodiscard]] Line title(const Group& group, int width, const Glyphs& glyphs) const;

    /// `culprit`, `stragglers`, or `culprit: 2` if they are only some of the group. Empty if none is.
    [[nodiscard]] Line note(const Group& group, const Glyphs& glyphs) const;

private:
    RankSet ranks_;
    Verdict::Kind kind_ = Verdict::Kind::unknown;
};

}  // namespace ranktop::tui
