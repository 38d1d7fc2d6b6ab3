#pragma once

#include <string>
#include <string_view>

#include "analysis/profile/sites.hpp"
#include "model/rank_set.hpp"

namespace ranktop {

struct FlameOptions {
    Detail detail = Detail::lines;
    RankSet chosen;  ///< Unless empty, the graph shows how these ranks differ from the rest.
};

/// An interactive flame graph, as one `<svg>` element with its own style and script, for a page. It takes the
/// page's width, and is dark if the browser prefers that or an ancestor has `data-theme="dark"`.
std::string flame_svg_element(const Profile& profile, const FlameOptions& options = {});

/// The same as a file.
std::string flame_svg(const Profile& profile, const FlameOptions& options = {});

/// The text of the element's script and of its style, for a page whose policy lists their hashes.
std::string_view flame_script();
std::string_view flame_style();

}  // namespace ranktop
