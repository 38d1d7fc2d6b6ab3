#include "view/tui/key_table.hpp"

#include <algorithm>
#include <vector>

#include "view/tui/terminal/key_decoder.hpp"

namespace ranktop::tui {
namespace {

/// In the order of the help page: `first`, the keys of both modes, `last`, and the ways out.
std::vector<Binding> table_with(std::vector<Binding> first, const std::vector<Binding>& last) {
    const std::vector<Binding> shared{
        {Action::page_up, {keys::page_up, keys::control('b')}, "PgUp PgDn", "move by a page"},
        {Action::page_down, {keys::page_down, keys::control('f')}},
        {Action::why, {U'w'}, "w", "why: the wait graph and the evidence", "why", 2},
        {Action::next_odd, {U'o'}, "o", "go to the next culprit, odd group or hole", "odd", 12},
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
        {Action::search, {U'/'}, "/", "search frames, source, variables and waits", "search", 7},
        {Action::next_match, {U'n'}, "n N", "the next or the previous match"},
        {Action::previous_match, {U'N'}},
    };
    const std::vector<Binding> closing{
        {Action::info, {U'i', U'e'}, "i", "the job, its errors and the selection in full", "info", 10},
        {Action::cancel, {keys::escape}, "Esc", "close a page or end a search"},
        {Action::help, {U'?'}, "?", "this page", "help", 0},
        {Action::quit, {U'q', U'Q'}, "q", "quit", "quit", 1},
    };
    for (const auto* part : {&shared, &last, &closing}) first.insert(first.end(), part->begin(), part->end());
    return first;
}

std::vector<Binding> live_table() {
    return table_with(
        {
            {Action::up, {keys::up, U'k'}, "up down", "select a frame (also k, j)"},
            {Action::down, {keys::down, U'j'}},
            {Action::left, {keys::left, U'h'}, "left right", "select a column (also h, l)"},
            {Action::right, {keys::right, U'l'}},
            {Action::top, {keys::home}, "Home End", "the first or the last row"},
            {Action::bottom, {keys::end}},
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
