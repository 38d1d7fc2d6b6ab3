#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "model/verdict.hpp"
#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {

/// What is known of how the job is doing.
struct Judgement {
    std::shared_ptr<const Verdict> verdict;  ///< Null until enough has been seen.
    WallClock::time_point at;                ///< The end of what it rests on.
    bool in_doubt = false;                   ///< The job has changed since, and is being observed anew.
};

/// A few words for the banner's corner: that the verdict is in doubt, or its age once that matters.
Line judgement_age(const Judgement& judgement, WallClock::time_point now);

/// At most `most` lines: the verdict's headline, and what the first culprit does. If there is a corner, even
/// an empty one, they leave room for any.
std::vector<Line> banner_lines(const Verdict& verdict, const std::optional<Line>& corner, int width, int most,
                               const Glyphs& glyphs);

/// The banner while there is no verdict, and why there is none.
Line pending_banner(std::string_view word, std::string_view reason);

}  // namespace ranktop::tui
