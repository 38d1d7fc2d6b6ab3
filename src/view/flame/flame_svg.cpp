#include "view/flame/flame_svg.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "analysis/library_frames.hpp"
#include "model/brief_lists.hpp"
#include "view/flame/flame_layout.hpp"
#include "view/text/markup.hpp"
#include "view/text/phrases.hpp"
#include "view/text/profile/profile_phrases.hpp"

namespace ranktop {
namespace {

constexpr int header_height = 124;
constexpr int row_height = 18;
constexpr int rank_list_width = 60;

using Colour = std::array<int, 3>;
constexpr Colour white{255, 255, 255};
constexpr Colour own_python{250, 176, 92};
constexpr Colour library_python{240, 217, 160};
constexpr Colour own_native{110, 205, 170};
constexpr Colour library_native{168, 200, 222};
constexpr Colour waiting{196, 176, 242};
constexpr Colour neutral{218, 220, 224};
constexpr Colour more_in_chosen{250, 112, 100};
constexpr Colour more_in_rest{104, 164, 250};

Colour blend(const Colour& from, const Colour& to, double part) {
    Colour mixed{};
    for (std::size_t i = 0; i < mixed.size(); ++i)
        mixed[i] = from[i] + static_cast<int>(std::lround((to[i] - from[i]) * part));
    return mixed;
}

std::string hex(const Colour& colour) {
    return fmt::format("#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2]);
}

class Graph {
public:
    Graph(const Profile& profile, const FlameOptions& options)
        : profile_(profile),
          chosen_(options.chosen),
          sites_(profile, options.detail),
          nodes_(call_tree(profile, sites_, chosen_)),
          layout_(lay_out_flames(nodes_, sites_, !chosen_.empty())) {}

    [[nodiscard]] std::string draw() const {
        auto svg =
            fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" class="flame" width="100%" height="{}">)"
                        "\n<style>{}</style>\n"
                        R"(<svg x="1%" width="98%" height="100%">)"
                        "\n",
                        header_height + (std::max(layout_.rows, 1) + 1) * row_height, flame_style());
        draw_header(svg);
        for (const auto& box : layout_.boxes) draw_frame(svg, box);
        if (layout_.boxes.empty())
            svg +=
                fmt::format(R"(<text class="facts" y="{}">There are no samples.</text>)", header_height + 12);
        return svg + fmt::format("</svg>\n<script><![CDATA[{}]]></script>\n</svg>\n", flame_script());
    }

private:
    [[nodiscard]] std::vector<std::pair<Colour, std::string>> legend() const {
        if (!chosen_.empty()) {
            return {{neutral, "alike"},
                    {more_in_rest, "more in the other ranks"},
                    {more_in_chosen, "more in " + ranks_text(chosen_, rank_list_width)}};
        }
        return {{own_python, "your Python"},
                {library_python, "library Python"},
                {own_native, "your native code"},
                {library_native, "native library"},
                {waiting, "waiting for peers"}};
    }

    void draw_header(std::string& svg) const {
        auto facts = profile_facts(profile_);
        if (!chosen_.empty()) facts = ranks_text(chosen_, rank_list_width) + " against the rest: " + facts;
        if (!layout_.whole) facts += "; the narrowest or deepest frames are not drawn";
        svg += fmt::format(R"(<text class="title" y="24">{}</text><text class="facts" y="43">{}</text>)",
                           escape_markup(profile_title(profile_)), escape_markup(facts));
        constexpr int legend_letter_width = 7;
        std::size_t x = 0;
        for (const auto& [colour, meaning] : legend()) {
            svg += fmt::format(R"(<rect x="{}" y="53" width="10" height="10" rx="2" fill="{}"/>)"
                               R"(<text class="facts" x="{}" y="62">{}</text>)",
                               x, hex(colour), x + 14, escape_markup(meaning));
            x += (meaning.size() + 3) * legend_letter_width;
        }
        svg += R"(
<foreignObject y="70" width="100%" height="52"><div xmlns="http://www.w3.org/1999/xhtml">
<div class="controls"><input type="search" aria-label="Search" placeholder="Search: text, regex or rank:3"/>
<button type="button" disabled="disabled">Reset zoom</button><span class="found"></span></div>
<div class="pointed">Click a frame to zoom in; point at it to see its ranks.</div></div></foreignObject>
)";
    }

    void draw_frame(std::string& svg, const FlameBox& box) const {
        const auto& node = nodes_[box.node];
        const auto label = box.node == 0 ? "all" : escape_markup(site_label(sites_[node.site]));
        svg += fmt::format(
            R"(<svg class="frame" x="{:.5f}%" y="{}" width="{:.5f}%" height="{}" data-ranks="{}">)"
            R"(<title>{}{}</title><rect width="100%" height="{}" rx="2" fill="{}"/><text x="4" y="13">{}</text></svg>)"
            "\n",
            box.x * 100, header_height + box.depth * row_height, box.width * 100, row_height,
            ranks_for_script(node.ranks), label, details(node), row_height - 1, hex(colour_of(box.node)),
            label);
    }

    /// What follows the label in a frame's tooltip.
    [[nodiscard]] std::string details(const CallNode& node) const {
        auto text = fmt::format(" ({}, {})\n{}", amount(node.samples, "sample"),
                                share_text(share_of(node.samples, nodes_.front().samples)),
                                ranks_text(node.ranks, rank_list_width));
        const auto& [least, most, count] = node.shares;
        if (count < profile_.ranks.size()) text += fmt::format(" ({} of {})", count, profile_.ranks.size());
        text += ": " + share_text(least.share);
        if (share_text(least.share) == share_text(most.share)) {
            text += count == 1 ? " of its time" : " of each one's time";
        } else {
            text += fmt::format(" of rank {}'s time to {} of rank {}'s", least.rank, share_text(most.share),
                                most.rank);
        }
        if (!chosen_.empty()) {
            text += fmt::format("\nchosen {}, the rest {}: {:+.1f} points", share_text(node.chosen),
                                share_text(node.rest), (node.chosen - node.rest) * 100);
        }
        if (node.waiting > 0)
            text += fmt::format("\n{} of it is waiting for peers",
                                share_text(share_of(node.waiting, node.samples)));
        return text;
    }

    [[nodiscard]] Colour colour_of(std::uint32_t index) const {
        const auto& node = nodes_[index];
        if (!chosen_.empty()) {
            const double lean = (node.chosen - node.rest) / (node.chosen + node.rest);
            return blend(neutral, lean > 0 ? more_in_chosen : more_in_rest, std::abs(lean));
        }
        if (index == 0) return neutral;
        const auto& frame = sites_[node.site];
        // A note in place of a frame is nobody's code.
        if (frame.file.empty() && frame.library.empty()) return neutral;
        const bool is_own = !library_of(frame);
        auto colour = is_own ? own_python : library_python;
        if (frame.kind == FrameKind::native) colour = is_own ? own_native : library_native;
        if (node.waiting == node.samples) colour = waiting;
        // A function has one shade wherever it is, and its neighbours are likely to have others.
        constexpr std::size_t shades = 6;
        return blend(colour, white, share_of(std::hash<std::string>{}(frame.function) % shades, 4 * shades));
    }

    const Profile& profile_;
    const RankSet& chosen_;
    Sites sites_;
    std::vector<CallNode> nodes_;
    FlameLayout layout_;
};

}  // namespace

std::string flame_svg_element(const Profile& profile, const FlameOptions& options) {
    return Graph(profile, options).draw();
}

std::string flame_svg(const Profile& profile, const FlameOptions& options) {
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + flame_svg_element(profile, options);
}

}  // namespace ranktop
