#include "view/text/summary_text.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "model/host_list.hpp"
#include "view/text/phrases.hpp"
#include "view/text/place_text.hpp"
#include "view/text/time_text.hpp"
#include "view/text/verdict_text.hpp"

namespace ranktop {
namespace {

constexpr std::size_t most_groups = 4;
constexpr int label_width = 32;

class SummaryPrinter {
public:
    SummaryPrinter(const Summary& summary, std::size_t top, const TextStyle& style)
        : summary_(summary), top_(top), style_(style), glyphs_(glyphs_for(style.unicode)) {}

    std::string print() && {
        print_header();
        print_progress();
        print_commonest();
        print_changes();
        print_divergent();
        return std::move(text_);
    }

private:
    void put(const Line& line, int indent = 0) {
        for (const auto& piece :
             Line().pad_to(indent).add(line).wrap(style_.width.value_or(unlimited), indent + 2))
            print_line(text_, piece, style_);
    }

    void heading(std::string_view text, Ink ink = Ink::plain) {
        text_ += '\n';
        put(Line(text, {ink, true}));
    }

    void more(std::size_t count, std::string_view noun, int indent) {
        if (count > 0) put(Line("and " + amount(count, fmt::format("more {}", noun)), {Ink::muted}), indent);
    }

    /// With the date only where the recording has more than one.
    [[nodiscard]] std::string when(WallClock::time_point time) const {
        const auto day_of = [](WallClock::time_point any) { return date_time_text(any).substr(0, 10); };
        return day_of(summary_.start) == day_of(summary_.end) ? clock_text(time) : date_time_text(time);
    }

    [[nodiscard]] std::string ranks_text(const RankSet& ranks) const {
        return ranktop::ranks_text(ranks, label_width, glyphs_);
    }

    void print_header() {
        const auto& job = summary_.job;
        if (!job.command.empty()) put(Line(job.command, {.bold = true}));
        put(join_lines(
            std::array{Line(amount(summary_.changes.size(), "rank")), Line(job.launcher),
                       Line(compress_hosts(job.hosts)).cut_end(label_width, glyphs_), Line("job " + job.id)},
            glyphs_));
        put(join_lines(
            std::array{Line(date_time_text(summary_.start) + " to " + when(summary_.end)),
                       Line(duration_text(summary_.end - summary_.start)),
                       Line(amount(summary_.samples, "sample")), Line(summary_.ended ? "the job ended" : "")},
            glyphs_));
    }

    void print_progress() {
        const auto& hangs = summary_.hangs;
        if (summary_.stopped) {
            heading(fmt::format("Progress stopped at {}, {} before the recording ends",
                                when(hangs.back().begin), duration_text(summary_.end - hangs.back().begin)),
                    Ink::error);
            if (summary_.verdict) text_ += '\n' + verdict_text(*summary_.verdict, style_);
        } else if (!summary_.judged) {
            heading("Too little was recorded to tell whether the job made progress");
        } else {
            heading(hangs.empty() ? "No hang was seen" : "The job stood still, and went on");
        }
        const auto passed = hangs.size() - (summary_.stopped ? 1 : 0);
        const auto first = passed - std::min(passed, top_);
        for (const auto& hang : std::span(hangs).first(passed).subspan(first)) {
            put(Line(fmt::format("It stood still from {} to {} ({}).", when(hang.begin), when(hang.last),
                                 duration_text(hang.last - hang.begin))),
                2);
        }
        more(first, "time", 2);
        if (summary_.stopped) return;
        put(Line(summary_.last_change ? fmt::format("A rank last moved at {}.", when(*summary_.last_change))
                                      : "No rank's stack was seen to change."),
            2);
        if (summary_.only_changes)
            put(Line("mpiptop records only changes: if the job ran on after this, it stood still.",
                     {Ink::muted}),
                2);
    }

    void print_groups(const JobState& state) {
        const auto shown = std::span(state.groups).first(std::min(state.groups.size(), most_groups));
        int width = 0;
        for (const auto& group : shown) width = std::max(width, Line(ranks_text(group.ranks)).width());
        for (const auto& group : shown) {
            const auto ink = &group == &shown.front() ? Ink::accent : Ink::odd;
            put(Line(ranks_text(group.ranks), {ink}).pad_to(width + 2).add(place_text(group)), 4);
        }
        more(state.groups.size() - shown.size(), "place", 4);
    }

    void print_commonest() {
        heading("Commonest states");
        for (const auto& state : summary_.commonest) {
            const auto percent =
                100.0 * static_cast<double>(state.count) / static_cast<double>(summary_.samples);
            put(Line(fmt::format("{:.1f}%, {}, first at {}", percent, amount(state.count, "sample"),
                                 when(state.moment.time))),
                2);
            print_groups(state);
        }
    }

    /// Of many counts it shows both ends, since the ranks that move least are as telling as the others.
    void print_changes() {
        heading("Changes per rank");
        std::map<std::size_t, RankSet, std::greater<>> by_count;
        for (const auto& [rank, count] : summary_.changes) by_count[count].insert(rank);
        std::size_t row = 0;
        for (const auto& [count, ranks] : by_count) {
            const auto width = std::to_string(by_count.begin()->first).size();
            if (row < top_ || row + top_ >= by_count.size()) {
                put(Line(fmt::format("{:{}}  {}", count, width, ranks_text(ranks))), 2);
            } else if (row == top_) {
                put(Line(glyphs_.ellipsis, {Ink::muted}), 2);
            }
            ++row;
        }
    }

    void print_divergent() {
        heading("Most divergent moments");
        const auto& states = summary_.most_divergent;
        if (states.empty() || states.front().moment.apart == 0)
            put(Line("None: all ranks were always together."), 2);
        for (const auto& state : states) {
            if (state.moment.apart == 0) break;
            put(Line(fmt::format("{}, {} of {} apart from the largest group", when(state.moment.time),
                                 state.moment.apart, amount(state.moment.ranks, "rank"))),
                2);
            print_groups(state);
        }
    }

    const Summary& summary_;
    std::size_t top_;
    TextStyle style_;
    const Glyphs& glyphs_;
    std::string text_;
};

}  // namespace

std::string summary_text(const Summary& summary, std::size_t top, const TextStyle& style) {
    return SummaryPrinter(summary, top, style).print();
}

}  // namespace ranktop
