// How the screen answers keys in the usage table and on the timeline, and those that change what is read.

#include "base/text.hpp"
#include "view/tui/screen.hpp"

namespace ranktop::tui {

/// False for an action that is left to the stacks.
bool Screen::act_on_usage(Action action) {
    if (const auto distance = distance_of(action, usage_.rows_in_sight())) {
        go_to(usage_.rank_below(browser_.rank(), *distance));
        return true;
    }
    switch (action) {
        case Action::left:
        case Action::sort_left: usage_.sort_by_neighbour(-1); break;
        case Action::right:
        case Action::sort_right: usage_.sort_by_neighbour(1); break;
        case Action::reverse_sort: usage_.reverse(); break;
        case Action::next_odd:
            if (const auto rank = usage_.next_marked(browser_.rank())) {
                go_to(*rank);
            } else {
                notice_ = "no rank stands out";
            }
            return true;
        case Action::open_fold: switch_view(0); return true;
        case Action::search:
        case Action::next_match:
        case Action::previous_match: switch_view(0); return false;
        default: return false;
    }
    go_to(usage_.first_rank());
    return true;
}

void Screen::click_usage(Key key) {
    const int row = key.y - layout_.rows.top;
    if (const auto rank = usage_.rank_in_row(row)) {
        go_to(*rank);
    } else if (row == 0) {
        usage_.click_heading(key.x - (box_margin / 2));
        go_to(usage_.first_rank());
    }
}

void Screen::act_on_timeline(Action action) {
    auto& line = *settings_.timeline;
    const auto unless = [this](bool done, std::string_view notice) {
        if (!done) notice_ = notice;
    };
    switch (action) {
        case Action::earlier:
        case Action::later: line.step(action == Action::earlier); break;
        case Action::zoom_in: unless(line.zoom_in(), "each sample has a cell already"); break;
        case Action::zoom_out: unless(line.zoom_out(), "the whole recording is in sight"); break;
        case Action::previous_change: unless(line.go_to_change(true), "nothing changed before this"); break;
        case Action::next_change: unless(line.go_to_change(false), "nothing changes after this"); break;
        case Action::start_of_hang: unless(line.go_to_hang(), "the recording shows no hang"); break;
        case Action::go_to_time: prompt_ = Prompt{action}; break;
        case Action::first_sample: line.go_to(0); break;
        default: line.go_to(line.moments().size() - 1);
    }
}

void Screen::submit_time(const Prompt& prompt) {
    if (trim(prompt.text).empty()) return;
    const auto position = settings_.find_time(timeline().moments(), prompt.text);
    if (position) {
        settings_.timeline->go_to(*position);
    } else {
        prompt_ = Prompt{prompt.action, prompt.text, position.error().cause};
    }
}

void Screen::toggle_extra(Action action) {
    auto& wanted = settings_.extras;
    if (action == Action::toggle_native) {
        wanted.native = !wanted.native;
        browser_.close_folds();
        browser_.select_rank(browser_.rank());
    } else if (action == Action::toggle_variables) {
        wanted.locals = !wanted.locals;
        wanted.strings = false;
    } else if (action == Action::toggle_strings) {
        wanted.strings = !wanted.strings;
        wanted.locals |= wanted.strings;
        notice_ =
            wanted.strings ? "strings are shown, secrets among them; S hides them" : "strings are hidden";
    } else {
        wanted.tasks = !wanted.tasks;
    }
    make_scene();
    if (!lacks_extras()) return;
    if (mode() == Mode::review) {
        notice_ = scene_->snapshot->extras.strings && !wanted.strings
                      ? "these variables hold strings, which may be secret; S shows them"
                      : "that was not recorded";
    } else if (scene_->snapshot->ended) {
        notice_ = "the job has ended, so nothing more can be read";
    }
}

void Screen::toggle_task(Action action) {
    if (scene_ && scene_->snapshot->ended) {
        notice_ = "the job has ended, so nothing more can be read";
    } else if (action == Action::toggle_recording) {
        recording_ = !recording_;
    } else {
        settings_.verdict = !settings_.verdict;
        judgement_ = {};
        if (!settings_.verdict) notice_ = why_no_verdict();
        arrange();
    }
}

}  // namespace ranktop::tui
