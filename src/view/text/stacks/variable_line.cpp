#include "view/text/stacks/variable_line.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/rank_sets.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

constexpr std::size_t most_listed = 3;
constexpr Style muted{Ink::muted};
constexpr Style differing{Ink::odd, true};

/// Floats are rounded, unless that makes them look the same.
std::string range_text(const Variable& least, const Variable& most) {
    const auto rounded = [](const Variable& end) {
        return end.value.contains('.') ? fmt::format("{:.4g}", end.number.value_or(0)) : end.value;
    };
    if (rounded(least) == rounded(most)) return least.value + " to " + most.value;
    return rounded(least) + " to " + rounded(most);
}

/// None where no value stands for most ranks and there are many, or where every rank has its own.
std::size_t count_to_list(std::span<const Spread::Value> values) {
    if (values.size() >= most_listed && values.front().ranks.size() == 1) return 0;
    if (values.size() <= most_listed) return values.size();
    std::size_t rank_count = 0;
    for (const auto& value : values) rank_count += value.ranks.size();
    return values.front().ranks.size() * 2 > rank_count ? most_listed - 1 : 0;
}

class ValueList {
public:
    ValueList(int label_width, const Glyphs& glyphs) : label_width_(label_width), glyphs_(&glyphs) {}

    void add(std::string_view text, const RankSet& ranks, Style style = differing) {
        if (!line.empty()) line.add(", ", muted);
        line.add(text, style).add(" on " + rank_label(ranks, label_width_, *glyphs_));
    }

    /// Values that are too many to list. One that is no number among numbers, such as a nan, is still named.
    void add_summary(std::span<const Spread::Value> values) {
        std::vector<const Variable*> numbers;
        std::vector<const Spread::Value*> others;
        std::size_t rank_count = 0;
        for (const auto& value : values) {
            rank_count += value.ranks.size();
            if (value.variable->number) {
                numbers.push_back(value.variable);
            } else {
                others.push_back(&value);
            }
        }
        const bool as_range = numbers.size() > 1 && others.size() < most_listed;
        if (as_range) {
            const auto [least, most] = std::ranges::minmax(numbers, {}, &Variable::number);
            line.add(range_text(*least, *most), {Ink::odd});
        } else {
            line.add(values.front().variable->value, {Ink::odd});
            line.add(" on " + rank_label(values.front().ranks, label_width_, *glyphs_));
        }
        line.add(rank_count == values.size() ? ", all differ" : ", " + amount(values.size(), "value"), muted);
        if (!as_range) return;
        for (const auto* other : others) add(other->variable->value, other->ranks);
    }

    void add_rest(std::span<const Spread::Value> values) {
        std::vector<RankSet::Range> ranges;
        for (const auto& value : values) std::ranges::copy(value.ranks.ranges(), std::back_inserter(ranges));
        add(amount(values.size(), "other value"), united(std::move(ranges)), {Ink::odd});
    }

    Line line;

private:
    int label_width_;
    const Glyphs* glyphs_;
};

}  // namespace

Line variable_line(const Spread& spread, int label_width, const Glyphs& glyphs) {
    const auto& variable = spread.variable();
    if (!spread.differs()) return Line(variable.name + " = ", muted).add(variable.value);

    const std::span values(spread.values);
    const auto listed = count_to_list(values);
    ValueList list(label_width, glyphs);
    for (const auto& value : values.first(listed)) list.add(value.variable->value, value.ranks);
    if (listed == 0) {
        list.add_summary(values);
    } else if (listed < values.size()) {
        list.add_rest(values.subspan(listed));
    }
    if (!spread.unset.empty()) list.add("unset", spread.unset, {Ink::odd});
    return Line(variable.name, {.bold = listed > 0}).add(" = ", muted).add(list.line);
}

}  // namespace ranktop
