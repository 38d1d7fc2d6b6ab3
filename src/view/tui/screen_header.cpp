// What the screen shows above its boxes.

#include "view/text/phrases.hpp"
#include "view/text/time_text.hpp"
#include "view/tui/header.hpp"
#include "view/tui/marks.hpp"
#include "view/tui/rank_map.hpp"
#include "view/tui/screen.hpp"

namespace ranktop::tui {

void Screen::draw_header(Grid& grid, const Layout& layout, WallClock::time_point now) const {
    if (!scene_) {
        put(grid, layout.title, title_line("", {}, size_.width, glyphs()));
        return;
    }
    const auto& snapshot = *scene_->snapshot;
    put(grid, layout.title, title_line(snapshot.job.command, status_line(now), size_.width, glyphs()));
    put(grid, layout.facts, Line(" ").add(scene_->facts(glyphs())));
    put(grid, layout.map, RankMap(*scene_, size_.width).line(scene_->group_of(browser_.rank()), glyphs()));
    put(grid, layout.problems, problem_lines(snapshot, size_.width, layout.problems.height, glyphs()));
    put(grid, layout.banner, banner(now));
}

Line Screen::status_line(WallClock::time_point now) const {
    const auto& snapshot = *scene_->snapshot;
    if (mode() == Mode::review) {
        const auto end =
            timeline().job_ended() ? Line("job ended", {Ink::error, true}) : Line("latest", {Ink::good});
        return join_lines(
            std::array{timeline().at_end() ? end : Line(), Line(date_time_text(snapshot.taken_at))},
            glyphs());
    }
    if (!status_.empty()) return Line(status_, {Ink::accent});
    Line line;
    if (recorded_) {
        line.add(marks_of(glyphs()).recording, {Ink::error}).add(" REC ", {Ink::error, true});
        line.add(bytes_text(*recorded_) + "  ", {Ink::muted});
    }
    if ((refreshing_ || lacks_extras()) && !snapshot.ended) line.add("refreshing  ", {Ink::accent});
    return line.add(age_line(snapshot, now - snapshot.taken_at, settings_.refresh, glyphs()));
}

std::string_view Screen::why_no_verdict() const {
    if (mode() == Mode::review) return "a verdict needs the 3 s before this sample";
    if (!settings_.verdict) return "the verdict is off; W turns it on";
    if (scene_->snapshot->ended) return "the job ended before there was a verdict";
    return "the verdict comes when 3 s have been seen";
}

std::vector<Line> Screen::banner(WallClock::time_point now) const {
    if (!settings_.verdict) return {};
    if (verdict() != nullptr)
        return banner_lines(*verdict(), banner_corner(now), size_.width, banner_room(size_.height), glyphs());
    if (scene_->snapshot->ended) return {};
    return {pending_banner(mode() == Mode::review ? "TOO EARLY" : "OBSERVING", why_no_verdict())};
}

std::optional<Line> Screen::banner_corner(WallClock::time_point now) const {
    if (mode() == Mode::live)
        return scene_->snapshot->ended ? Line("before its end", {Ink::muted})
                                       : judgement_age(judgement_, now);
    const auto hang = timeline().hang();
    if (!hang) return std::nullopt;
    return Line("since " + clock_text(timeline().moments()[hang->begin].time), {Ink::muted});
}

}  // namespace ranktop::tui
