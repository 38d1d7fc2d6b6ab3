#include "view/tui/views/wait_graph.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "view/text/phrases.hpp"
#include "view/text/verdict_text.hpp"
#include "view/tui/marks.hpp"

namespace ranktop::tui {
namespace {

constexpr std::size_t most_nodes = 100;
constexpr std::size_t most_lanes = 6;  ///< Arrows that find no lane are only named.
constexpr int widest_label = 20;
constexpr Style wire{Ink::muted};

/// A finding takes two rows: arrows arrive at the first, and leave from the second.
struct Node {
    const Finding* finding = nullptr;
    std::vector<std::size_t> targets;  ///< Places in the list of nodes.
};

/// All the arrows to one node that do not come from just above it.
struct Bundle {
    std::size_t arrival = 0;        ///< A row.
    std::vector<std::size_t> rows;  ///< Where it is joined, in order and with the arrival.
    std::size_t lane = 0;           ///< 0 is the one next to the nodes.
};

/// Depth first and reversed, so that only arrows which close a cycle point upwards.
std::vector<std::size_t> top_down(std::span<const Finding> findings) {
    std::vector<bool> awaited(findings.size());
    for (const auto& finding : findings) {
        for (const auto target : finding.waits_for) {
            if (target < findings.size()) awaited[target] = true;
        }
    }
    std::vector<std::size_t> order;
    std::vector<bool> seen(findings.size());
    const auto visit = [&](const auto& self, std::size_t index) -> void {
        if (index >= findings.size() || seen[index]) return;
        seen[index] = true;
        for (const auto target : findings[index].waits_for) self(self, target);
        order.push_back(index);
    };
    for (auto index = findings.size(); index-- > 0;) {
        if (!awaited[index] && findings[index].waits_for.empty()) visit(visit, index);
    }
    for (auto index = findings.size(); index-- > 0;) {
        if (!awaited[index]) visit(visit, index);
    }
    for (std::size_t index = 0; index < findings.size(); ++index) visit(visit, index);
    std::ranges::reverse(order);
    return order;
}

std::vector<Node> nodes_of(std::span<const Finding> findings) {
    const auto order = top_down(findings);
    std::vector<std::size_t> place_of(findings.size());
    for (std::size_t place = 0; place < order.size(); ++place) place_of[order[place]] = place;
    std::vector<Node> nodes;
    for (const auto index : order) {
        auto& node = nodes.emplace_back(Node{&findings[index]});
        for (const auto target : findings[index].waits_for) {
            if (target < findings.size()) node.targets.push_back(place_of[target]);
        }
    }
    return nodes;
}

std::vector<Bundle> bundles_of(std::span<const Node> nodes) {
    std::vector<Bundle> bundles(nodes.size());
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        bundles[place].arrival = place * 2;
        bundles[place].rows.push_back(place * 2);
        for (const auto target : nodes[place].targets) {
            if (target != place + 1) bundles[target].rows.push_back((place * 2) + 1);
        }
    }
    std::erase_if(bundles, [](const Bundle& bundle) { return bundle.rows.size() == 1; });
    // Short ones lie inside long ones, so that few cross.
    std::ranges::sort(bundles, {}, [](const Bundle& bundle) {
        return std::pair(bundle.rows.back() - bundle.rows.front(), bundle.arrival);
    });
    std::vector<Bundle> laid;
    for (auto& bundle : bundles) {
        const auto collides = [&](const Bundle& other) {
            return other.lane == bundle.lane && other.rows.front() <= bundle.rows.back() &&
                   bundle.rows.front() <= other.rows.back();
        };
        while (std::ranges::any_of(laid, collides)) ++bundle.lane;
        if (bundle.lane < most_lanes) laid.push_back(std::move(bundle));
    }
    return laid;
}

class Gutter {
public:
    struct Row {
        Line line;
        bool joined = false;  ///< A wire runs through to its right edge.
    };

    Gutter(std::vector<Bundle> bundles, const Glyphs& glyphs)
        : bundles_(std::move(bundles)), glyphs_(&glyphs) {
        for (const auto& bundle : bundles_) lanes_ = std::max(lanes_, bundle.lane + 1);
    }

    [[nodiscard]] int width() const { return lanes_ == 0 ? 0 : static_cast<int>(lanes_ * 2) + 2; }

    /// Without `joins`, it is the line below that row, which wires only pass.
    [[nodiscard]] Row row(std::size_t number, bool joins) const {
        Row made;
        for (auto lane = lanes_; lane-- > 0;) {
            const auto found = std::ranges::find_if(bundles_, [&](const Bundle& bundle) {
                return bundle.lane == lane && bundle.rows.front() <= number &&
                       number + (joins ? 0 : 1) <= bundle.rows.back();
            });
            if (found == bundles_.end()) {
                made.line.add(made.joined ? glyphs_->horizontal : " ", wire);
            } else if (joins && std::ranges::binary_search(found->rows, number)) {
                made.line.add(joint(*found, number, made.joined), wire);
                made.joined = true;
            } else {
                made.line.add(glyphs_->vertical, wire);
            }
            made.line.add(made.joined ? glyphs_->horizontal : " ", wire);
        }
        return made;
    }

private:
    [[nodiscard]] std::string_view joint(const Bundle& bundle, std::size_t row, bool from_left) const {
        const auto& marks = marks_of(*glyphs_);
        if (row == bundle.rows.front()) return from_left ? marks.join_down : glyphs_->top_left;
        if (row == bundle.rows.back()) return from_left ? marks.join_up : glyphs_->bottom_left;
        return from_left ? marks.crossing : glyphs_->branch;
    }

    std::vector<Bundle> bundles_;
    const Glyphs* glyphs_;
    std::size_t lanes_ = 0;
};

Line title_of(const Finding& finding, Verdict::Kind kind, const Glyphs& glyphs) {
    Style style{Ink::accent, true};
    auto mark = glyphs.usual;
    if (finding.role == Finding::Role::culprit) {
        style.ink = ink_of(kind);
        mark = marks_of(glyphs).culprit;
    } else if (finding.role == Finding::Role::unknown) {
        style.ink = Ink::muted;
        mark = "?";
    }
    return Line(mark, style).add(" ").add(rank_label(finding.ranks, widest_label, glyphs), style);
}

/// `waits for rank 3`, `wait for each other`.
std::string awaited_text(const Verdict& verdict, const Finding& finding, const Glyphs& glyphs) {
    const bool is_one = finding.ranks.size() == 1;
    RankSet others;
    std::string text;
    for (const auto index : finding.waits_for) {
        if (index >= verdict.findings.size()) continue;
        if (&verdict.findings[index] == &finding) {
            text = is_one ? "itself" : "each other";
        } else {
            others.insert(verdict.findings[index].ranks);
        }
    }
    if (!others.empty()) {
        text += fmt::format("{}rank{} {}", text.empty() ? "" : " and ", others.size() == 1 ? "" : "s",
                            rank_label(others, widest_label * 2, glyphs));
    }
    return text.empty() ? text : (is_one ? "waits for " : "wait for ") + text;
}

Line departure(const Gutter& gutter, const Node& node, std::size_t place, const Glyphs& glyphs) {
    auto [line, joined] = gutter.row((place * 2) + 1, true);
    line.pad_to(gutter.width(), joined ? glyphs.horizontal : " ", wire);
    if (std::ranges::count(node.targets, place + 1) > 0) return line.add(glyphs.down, wire);
    // The corner that turns up into the node's mark.
    return line.add(joined ? glyphs.bottom_right : glyphs.source, wire);
}

}  // namespace

std::vector<Line> wait_graph(const Verdict& verdict, int width, const Glyphs& glyphs) {
    const auto findings = std::span(verdict.findings).first(std::min(verdict.findings.size(), most_nodes));
    if (std::ranges::all_of(findings, [](const Finding& finding) { return finding.waits_for.empty(); }))
        return {};
    const auto nodes = nodes_of(findings);
    const Gutter gutter(bundles_of(nodes), glyphs);
    int text_left = 0;
    for (const auto& finding : findings)
        text_left = std::max(text_left, gutter.width() + title_of(finding, verdict.kind, glyphs).width() + 2);

    std::vector<Line> lines;
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        const auto& finding = *nodes[place].finding;
        const auto awaited = awaited_text(verdict, finding, glyphs);
        const auto text = Line(finding.text).wrap(std::max(width - text_left, widest_label));
        auto [first, arrives] = gutter.row(place * 2, true);
        first.add(arrives ? glyphs.right : "", wire).pad_to(gutter.width());
        lines.push_back(
            first.add(title_of(finding, verdict.kind, glyphs)).pad_to(text_left).add(text.front()));
        for (const auto& piece : text | std::views::drop(1)) {
            auto line = gutter.row(place * 2, false).line.pad_to(gutter.width());
            lines.push_back(
                line.add(awaited.empty() ? "" : glyphs.vertical, wire).pad_to(text_left).add(piece));
        }
        if (!awaited.empty()) {
            lines.push_back(departure(gutter, nodes[place], place, glyphs).add(" ").add(awaited, wire));
        } else if (place + 1 < nodes.size()) {
            lines.push_back(gutter.row(place * 2, false).line);
        }
    }
    if (const auto rest = verdict.findings.size() - findings.size(); rest > 0)
        lines.emplace_back("and " + amount(rest, "more finding"), wire);
    return lines;
}

}  // namespace ranktop::tui
