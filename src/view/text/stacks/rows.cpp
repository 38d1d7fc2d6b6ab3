#include "view/text/stacks/rows.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "analysis/library_frames.hpp"
#include "base/text.hpp"
#include "model/native_origin.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/variable_line.hpp"

namespace ranktop {
namespace {

constexpr std::size_t most_brief_variables = 3;
constexpr int variable_indent = 4;

std::string library_words(std::span<const FrameRef> frames) {
    std::vector<std::string_view> names;
    for (const auto& frame : frames) {
        const auto name = library_of(*frame).value_or(Library{}).name;
        if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
    return fmt::format("{} in {}", amount(frames.size(), "frame"), join(names, ", "));
}

std::string repeat_words(const Stretch& stretch) {
    const auto times = amount((stretch.end - stretch.begin) / stretch.period, "more time");
    return stretch.period == 1 ? "repeated " + times
                               : fmt::format("last {} repeated {}", stretch.period, times);
}

/// The middle stretches that must go for the rest, and a row in their place, to fit in `limit` rows.
std::span<const Stretch> middle_to_skip(std::span<const Stretch> stretches, int limit, std::size_t focus) {
    if (std::cmp_less_equal(stretches.size(), limit)) return {};
    const auto head = static_cast<std::size_t>(std::max(1, limit / 4));
    const auto tail = static_cast<std::size_t>(std::max(2, limit - static_cast<int>(head) - 1));
    if (head + tail >= stretches.size()) return {};
    // A fold right after the skip joins it: repeats make no sense without the frames before them.
    auto end = stretches.size() - tail;
    while (end < stretches.size() && stretches[end].kind != Stretch::Kind::frame) ++end;
    auto middle = stretches.subspan(head, end - head);
    const auto focused = std::ranges::find(middle, focus, &Stretch::begin);
    if (focused != middle.end()) {
        const std::span before(middle.begin(), focused);
        const std::span after(focused + 1, middle.end());
        middle = before.size() >= after.size() ? before : after;
    }
    return middle.size() < 2 ? std::span<const Stretch>() : middle;
}

}  // namespace

RowWriter RowWriter::nested(std::size_t section, std::string_view guide) const {
    auto writer = *this;
    writer.section_ = ((section_ + 1) * 0x9e3779b97f4a7c15) ^ section;
    writer.lines_ = 0;
    writer.guide_ += guide;
    return writer;
}

RowWriter RowWriter::for_branch(int rank, std::string guide) const {
    auto writer = nested(static_cast<std::size_t>(rank));
    writer.rank_ = rank;
    writer.guide_ = std::move(guide);
    return writer;
}

Row& RowWriter::add(RowKind kind, std::size_t depth) {
    return rows_->emplace_back(Row{.id = {section_, depth, kind}, .rank = rank_, .guide = guide_});
}

void RowWriter::add_line(Line line, RowKind kind) {
    add(kind, lines_++).text = std::move(line);
}

void RowWriter::add_prose(const Line& line, int indent) {
    for (auto& piece : line.wrap(options_->width - Line(guide_).width(), indent)) add_line(std::move(piece));
}

void RowWriter::add_gap() {
    if (!rows_->empty()) add(RowKind::blank, 0);
}

bool RowWriter::add_fold(RowKind kind, const Stack& stack, const Stretch& stretch, const std::string& words,
                         bool starts_open) {
    auto& row = add(kind, stretch.begin);
    const bool open = options_->opened.contains(row.id) != starts_open;
    auto mark = stretch.kind == Stretch::Kind::repeats ? glyphs().repeat : glyphs().folded;
    if (open) {
        mark = glyphs().unfolded;
    } else {
        row.stack = stack;
        row.frames = stack.frames().subspan(stretch.begin, stretch.end - stretch.begin);
    }
    row.text.add(fmt::format("{} {}", mark, words), {Ink::muted});
    return open;
}

void RowWriter::add_variables(std::size_t depth, std::span<const Spread> variables) {
    const auto& selected = options_->selected;
    const bool all = options_->variables == Variables::all ||
                     (selected && selected->section == section_ && selected->depth == depth);
    std::size_t item = 0;
    for (const auto& spread : std::ranges::equal_range(variables, depth, {}, &Spread::depth)) {
        if (!all && (!spread.is_telling() || item == most_brief_variables)) return;
        const auto line =
            Line().pad_to(variable_indent).add(variable_line(spread, options_->label_width(), glyphs()));
        const int width = spread.differs() ? options_->width - Line(guide_).width() : unlimited;
        auto kind = RowKind::variable;
        for (auto& piece : line.wrap(width, variable_indent + 2)) {
            auto& row = add(std::exchange(kind, RowKind::remark), depth);
            row.id.item = item;
            row.text = std::move(piece);
        }
        ++item;
    }
}

void RowWriter::add_stretch(const Stack& stack, const Stretch& stretch, std::size_t focus,
                            std::span<const Spread> variables) {
    const auto frames = stack.frames();
    if (stretch.kind != Stretch::Kind::frame) {
        const auto words = stretch.kind == Stretch::Kind::repeats
                               ? repeat_words(stretch)
                               : library_words(frames.subspan(stretch.begin, stretch.end - stretch.begin));
        if (!add_fold(RowKind::fold, stack, stretch, words)) return;
    }
    for (auto depth = stretch.begin; depth < stretch.end; ++depth) {
        auto& row = add(RowKind::frame, depth);
        row.stack = stack;
        row.frames = frames.subspan(depth, 1);
        row.focus = depth == focus;
        row.innermost = depth + 1 == frames.size();
        row.source = snapshot_->source_of(*frames[depth]);
        if (row.focus && row.source != nullptr) {
            const auto code = source_line(*row.source, ink_of_file(frames[depth]->file));
            add(RowKind::remark, depth).text.add(glyphs().source, {Ink::muted}).add(" ").add(code);
        }
        add_variables(depth, variables);
    }
}

void RowWriter::add_frames(const Stack& stack, std::size_t begin, std::size_t end,
                           std::span<const Spread> variables) {
    if (begin == end) return;
    const auto focus = innermost_user_frame(stack).value_or(stack.frames().size() - 1);
    const auto stretches = fold_frames(stack, begin, end, options_->folding);
    const auto skipped = middle_to_skip(stretches, options_->run_limit, focus);
    for (std::size_t index = 0; index < stretches.size(); ++index) {
        if (&stretches[index] == skipped.data()) {
            const Stretch whole{.begin = skipped.front().begin, .end = skipped.back().end};
            if (!add_fold(RowKind::skip, stack, whole, amount(whole.end - whole.begin, "more frame"))) {
                index += skipped.size() - 1;
                continue;
            }
        }
        add_stretch(stack, stretches[index], focus, variables);
    }
}

void RowWriter::add_inherited(const Stack& stack, std::size_t count) {
    if (count == 0) return;
    const bool starts_open = options_->folding == Folding::none;
    if (!add_fold(RowKind::skip, stack, {.end = count}, amount(count, "frame") + " up to the fork",
                  starts_open))
        return;
    add_frames(stack, 0, count);
}

void RowWriter::add_left_out(const Stack& stack, std::size_t begin, int rank) {
    const Stretch rest{.begin = begin, .end = stack.frames().size()};
    const bool starts_open = !is_waiting_call(*stack.frames()[begin - 1]);
    const bool open = options_->opened.contains({section_, begin, RowKind::fold}) != starts_open;
    auto words = open ? fmt::format("below that, on rank {}:", rank) : "frames below are left out";
    if (!open && options_->exhaustive) words += fmt::format("; --ranks {} shows them for one rank", rank);
    if (add_fold(RowKind::fold, stack, rest, words, starts_open)) add_frames(stack, rest.begin, rest.end);
}

}  // namespace ranktop
