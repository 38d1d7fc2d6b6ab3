#include "view/tui/key_table.hpp"

#include <algorithm>
#include <vector>

#include "view/tui/common_keys.hpp"
#include "view/tui/terminal/key_decoder.hpp"

namespace ranktop::tui {
namespace {

/// In the order of the help page: the keys of every screen, `first`, the keys of both modes, and `last`.
/// A key that `first` binds loses its common meaning.
std::vector<Binding> table_with(const std::vector<Binding>& first, const std::vector<Binding>& last) {
    const std::vector<Binding> shared{
        {Action::why, {U'w'}, "w", "why: the wait graph and the evidence", "why", 2},
        {Action::next_odd, {U'o'}, "o", "go to the next culprit, odd group or unread rank", "odd", 12},
        {Action::go_to_rank, {U'g'}, "g", "go to a rank by its number"},
        {Action::next_view, {keys::tab}, "Tab 1-4", "switch the view: groups, tree, ranks, usage"},
        {Action::previous_view, {keys::back_tab}},
        {Action::choose_ranks, {U'c'}, "c", "choose the ranks that get a column", "choose", 13},
        {Action::drop_rank, {U'x'}, "x", "drop the selected rank's column"},
        {Action::sort_left, {U'<', U','}, "< >", "sort the usage table by another column"},
        {Action::sort_right, {U'>', U'.'}},
        {Action::reverse_sort, {U's'}, "s", "sort it the other way"},
        {Action::toggle_threads, {U't'}, "t", "other threads and the GIL holder", "threads", 3},
        {Action::toggle_details, {U'd'}, "d", "pid, memory, Python version and command", "details", 8},
        {Action::toggle_native, {U'b'}, "b", "native frames: C, C++ and Fortran", "native", 4},
        {Action::toggle_variables, {U'v'}, "v", "variables, and how they differ by rank", "vars", 5},
        {Action::toggle_strings, {U'S'}, "S", "the text of strings, which may be secret"},
        {Action::toggle_tasks, {U'a'}, "a", "suspended asyncio tasks", "tasks", 11},
        {Action::toggle_folding, {U'f'}, "f", "show every frame, or fold again", "unfold", 9},
        {Action::open_fold, {keys::enter}, "Enter", "open or close the selected fold"},
        {Action::next_match, {U'n'}, "n N", "the next or the previous match of a search"},
        {Action::previous_match, {U'N'}},
        {Action::info, {U'i', U'e'}, "i", "the job, its errors and the selection in full", "info", 10},
    };
    std::vector<Binding> table;
    std::ranges::copy_if(common_bindings(), std::back_inserter(table), [&](const Binding& common) {
        return std::ranges::none_of(first,
                                    [&](const Binding& own) { return own.codes[0] == common.codes[0]; });
    });
    for (const auto* part : {&first, &shared, &last}) table.insert(table.end(), part->begin(), part->end());
    return table;
}

std::vector<Binding> live_table() {
    return table_with(
        {
            {Action::left, {keys::left, U'h'}, "left right", "select a column (also h, l)"},
            {Action::right, {keys::right, U'l'}},
        },
        {
            {Action::toggle_recording, {U'r'}, "r", "start or stop recording to a file", "record", 6},
            {Action::toggle_verdict, {U'W'}, "W", "turn the verdict off or on"},
            {Action::refresh, {U' '}, "space", "refresh now, and judge anew", "refresh", 14},
        });
}

std::vector<Binding> review_table() {
    return table_with(
        {
            {Action::earlier, {keys::left}, "left right", "move in time"},
            {Action::later, {keys::right}},
            {Action::zoom_in, {keys::down}, "down up", "zoom the timeline in or out"},
            {Action::zoom_out, {keys::up}},
            {Action::previous_change, {U'['}, "[ ]", "the previous or the next change"},
            {Action::next_change, {U']'}},
            {Action::start_of_hang, {U'H'}, "H", "the start of a hang; again for earlier ones"},
            {Action::go_to_time, {U'T'}, "T", "go to a time"},
            {Action::first_sample, {keys::home}, "Home End", "the start, or the end and what follows it"},
            {Action::last_sample, {keys::end, U' '}},
            {Action::up, {U'k'}, "k j", "select a frame"},
            {Action::down, {U'j'}},
            {Action::bottom, {U'G'}},
            {Action::left, {U'h'}, "h l", "select a column"},
            {Action::right, {U'l'}},
        },
        {});
}

}  // namespace

std::span<const Binding> bindings(Mode mode) {
    static const auto live = live_table();
    static const auto review = review_table();
    return mode == Mode::live ? live : review;
}

std::optional<int> distance_of(Action action, int page_height) {
    constexpr int all_the_way = 1 << 30;
    const int page = std::max(1, page_height - 1);
    switch (action) {
        case Action::up: return -1;
        case Action::down: return 1;
        case Action::page_up: return -page;
        case Action::page_down: return page;
        case Action::top: return -all_the_way;
        case Action::bottom: return all_the_way;
        default: return std::nullopt;
    }
}

std::optional<Action> action_of(char32_t code, Mode mode) {
    for (const auto& binding : bindings(mode)) {
        if (code != 0 && std::ranges::count(binding.codes, code) > 0) return binding.action;
    }
    return std::nullopt;
}

}  // namespace ranktop::tui
