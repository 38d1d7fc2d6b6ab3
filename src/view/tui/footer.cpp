#include "view/tui/footer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/native_names.hpp"
#include "view/text/stacks/row_layout.hpp"

namespace ranktop::tui {
namespace {

constexpr Style muted{Ink::muted};

/// The tags of as many columns as fit, nearest first: `count` of them from `nearest`, going by `step`.
std::vector<Line> tags_of(const View& view, std::size_t nearest, std::size_t count, int step, int room,
                          const Glyphs& glyphs) {
    std::vector<Line> tags;
    for (auto index = nearest; tags.size() < count; index += step) {
        auto tag = view.tag(index, glyphs);
        room -= tag.width() + 2;
        if (room < 0) break;
        tags.push_back(std::move(tag));
    }
    return tags;
}

std::vector<const Binding*> hints_that_fit(Mode mode, int room) {
    std::vector<const Binding*> hints;
    for (const auto& binding : bindings(mode)) {
        if (!binding.hint.empty()) hints.push_back(&binding);
    }
    std::ranges::sort(hints, {}, &Binding::hint_order);
    const auto too_wide = std::ranges::find_if(hints, [&](const Binding* binding) {
        room -= key_hint(binding->label, binding->hint).width();
        return room < 0;
    });
    hints.erase(too_wide, hints.end());
    // Help and quit end the line on every screen.
    std::ranges::sort(hints, {}, [](const Binding* binding) {
        return std::pair(binding->action == Action::help || binding->action == Action::quit, binding);
    });
    return hints;
}

}  // namespace

Line hidden_columns_line(const Browser& browser, int width, const Glyphs& glyphs) {
    const auto before = browser.first_column();
    const auto next = before + browser.columns().size();
    const auto after = browser.view().column_count() - next;
    const int room = (before > 0 && after > 0 ? width / 2 : width) - 16;
    Line left;
    if (before > 0) {
        left.add(fmt::format(" {} {} more", glyphs.left, before), muted);
        auto tags = tags_of(browser.view(), before - 1, before, -1, room, glyphs);
        std::ranges::reverse(tags);
        for (const auto& tag : tags) left.add("  ").add(tag);
    }
    Line right;
    if (after > 0) {
        for (const auto& tag : tags_of(browser.view(), next, after, 1, room, glyphs))
            right.add(tag).add("  ");
        right.add(fmt::format("{} more {} ", after, glyphs.right), muted);
    }
    return spread(left, right, width, glyphs);
}

std::vector<Line> source_pane(const Row* row, Size size, const Glyphs& glyphs) {
    if (row == nullptr || row->id.kind == RowKind::text) return {};
    if (row->id.kind == RowKind::variable) {
        auto lines = Line(" ").add(trim(row->text.text())).wrap(size.width, 1);
        lines.resize(std::min<std::size_t>(lines.size(), size.height));
        return lines;
    }
    if (row->foldable()) {
        return {Line(" ").add(
            key_hint("Enter", row->frames.empty() ? "folds these frames" : "shows these frames"))};
    }
    const auto& frame = *row->frames.front();
    const auto name = Line(" in ", muted)
                          .add(frame.kind == FrameKind::native
                                   ? short_native_name(full_name(frame), (size.width / 2) - 4, glyphs)
                                   : full_name(frame))
                          .cut_end(size.width / 2, glyphs);
    const auto place =
        Line(" ").add(full_place(frame).cut_start(size.width - name.width() - 2, glyphs)).add(name);
    const auto* source = row->source;
    if (frame.file.empty()) return {place, Line(" ").add(full_name(frame), muted)};
    if (source == nullptr) return {place, Line("   no source for this line", muted)};
    const auto code =
        Line(fmt::format(" {} {} ", *frame.line, glyphs.vertical), muted).add(source_line(*source));
    return size.height == 1 ? std::vector{code} : std::vector{place, code};
}

Line key_hint(std::string_view key, std::string_view meaning) {
    return Line(key, {Ink::accent, true}).add(fmt::format(" {}  ", meaning), muted);
}

KeyBar key_bar(Mode mode, std::size_t view, std::span<const Action> active, int width) {
    constexpr int least_width_for_all_tabs = 58;
    KeyBar bar;
    for (std::size_t index = 0; index < view_kinds.size(); ++index) {
        if (index != view && width < least_width_for_all_tabs) continue;
        const auto tab =
            Line(fmt::format(" {} ", index + 1), {Ink::accent, true}).add(view_kinds.at(index).name).add(" ");
        bar.line.add(index == view ? inked(tab, Ink::selected) : tab);
        bar.buttons.push_back({bar.line.width(), static_cast<char32_t>(U'1' + index)});
    }
    const auto hints = hints_that_fit(mode, width - bar.line.width() - 1);
    int hints_width = 0;
    for (const auto* binding : hints) hints_width += key_hint(binding->label, binding->hint).width();
    bar.line.pad_to(width - hints_width + 1);
    bar.buttons.push_back({.end = bar.line.width()});
    for (const auto* binding : hints) {
        const auto hint = key_hint(binding->label, binding->hint);
        const bool is_on = std::ranges::count(active, binding->action) > 0;
        bar.line.add(is_on ? inked(hint.slice(0, hint.width() - 2), Ink::selected).add("  ") : hint);
        bar.buttons.push_back({bar.line.width(), binding->codes.front()});
    }
    bar.line = bar.line.slice(0, width);
    return bar;
}

}  // namespace ranktop::tui
