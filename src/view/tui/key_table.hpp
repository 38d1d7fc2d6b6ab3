#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

namespace ranktop::tui {

enum class Action {
    up,
    down,
    left,
    right,
    page_up,
    page_down,
    top,
    bottom,
    next_odd,
    go_to_rank,
    next_view,
    previous_view,
    choose_ranks,
    drop_rank,
    toggle_threads,
    toggle_details,
    toggle_native,
    toggle_variables,
    toggle_strings,
    toggle_tasks,
    toggle_folding,
    open_fold,
    search,
    next_match,
    previous_match,
    refresh,
    info,
    help,
    cancel,
    quit,
    why,
    toggle_verdict,
    toggle_recording,
    sort_left,
    sort_right,
    reverse_sort,
    earlier,  // From here on, they act on a timeline.
    later,
    zoom_in,
    zoom_out,
    previous_change,
    next_change,
    start_of_hang,
    go_to_time,
    first_sample,
    last_sample,
};

/// In a review the arrows belong to the timeline.
enum class Mode { live, review };

/// One line of the help page, and perhaps a hint in the key bar.
struct Binding {
    Action action;
    std::array<char32_t, 2> codes;
    std::string_view label;    ///< How the keys are written.
    std::string_view meaning;  ///< Empty when the line before covers it.
    std::string_view hint;     ///< Its word in the key bar, if it has one.
    int hint_order = 0;        ///< Hints with higher numbers give way first on a narrow terminal.
};

std::span<const Binding> bindings(Mode mode = Mode::live);

std::optional<Action> action_of(char32_t code, Mode mode = Mode::live);

/// How many rows an action moves by, if it is one that does.
std::optional<int> distance_of(Action action, int page_height);

}  // namespace ranktop::tui
