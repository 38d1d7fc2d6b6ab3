#include "cli/monitor/progress.hpp"

#include <unistd.h>

#include <tuple>

#include "view/text/usage/usage_text.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view to_line_start = "\r";
constexpr std::string_view erase_rest = "\x1b[K";

}  // namespace

MonitorProgress::MonitorProgress(EventLoop& loop, Form form, std::optional<Duration> length)
    : loop_(loop), form_(form), length_(length) {}

void MonitorProgress::show(const Figures& total, Clock::time_point start) {
    total_ = total;
    start_ = start;
    if (form_ == Form::bar) draw();
    const auto elapsed = Clock::now() - start_;
    if (form_ != Form::lines || !total[Metric::cpu] || elapsed < next_line_) return;
    next_line_ = elapsed + std::max<Duration>(950ms, elapsed / 10);
    const auto style = detect_text_style(STDERR_FILENO);
    std::string text;
    print_line(text,
               Line("ranktop: ").add(live_usage_line(total_, elapsed, length_, glyphs_for(style.unicode))),
               style);
    std::ignore = write_all(STDERR_FILENO, text);
}

void MonitorProgress::erase() {
    if (std::exchange(is_drawn_, false))
        std::ignore = write_all(STDERR_FILENO, std::string(to_line_start).append(erase_rest));
}

void MonitorProgress::draw() {
    timer_ = loop_.at(Clock::now() + 250ms, [this] { draw(); });
    // In the background, it would write over what the user types.
    if (const auto foreground = ::tcgetpgrp(STDERR_FILENO); foreground > 0 && foreground != ::getpgrp())
        return;
    const auto style = detect_text_style(STDERR_FILENO);
    const auto& glyphs = glyphs_for(style.unicode);
    const int width = style.width.value_or(80) - 1;
    const auto elapsed = std::min(Clock::now() - start_, length_.value_or(Duration::max()));
    Line line;
    if (length_)
        line =
            progress_bar(to_seconds(elapsed) / to_seconds(*length_), std::min(width / 8, 20), style.unicode)
                .add(" ");
    std::string text(to_line_start);
    print_line(text, line.add(live_usage_line(total_, elapsed, length_, glyphs)).cut_end(width, glyphs),
               style);
    text.pop_back();
    std::ignore = write_all(STDERR_FILENO, text.append(erase_rest));
    is_drawn_ = true;
}

}  // namespace ranktop::cli
