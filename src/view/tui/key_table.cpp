#include "view/tui/key_table.hpp"

#include <algorithm>

#include "view/tui/key_decoder.hpp"

namespace ranktop::tui {

std::span<const Binding> bindings() {
    static const auto table = std::to_array<Binding>({
        {Action::up, {keys::up, U'k'}, "up down", "select a frame (also k, j)"},
        {Action::down, {keys::down, U'j'}},
        {Action::left, {keys::left, U'h'}, "left right", "select a column (also h, l)"},
        {Action::right, {keys::right, U'l'}},
        {Action::page_up, {keys::page_up, keys::control('b')}, "PgUp PgDn", "move by a page"},
        {Action::page_down, {keys::page_down, keys::control('f')}},
        {Action::top, {keys::home}, "Home End", "the first or the last row"},
        {Action::bottom, {keys::end}},
        {Action::next_odd, {U'o'}, "o", "go to the next odd group or hole", "odd", 10},
        {Action::go_to_rank, {U'g'}, "g", "go to a rank by its number"},
        {Action::next_view, {keys::tab}, "Tab 1 2 3", "switch the view: groups, tree, ranks"},
        {Action::previous_view, {keys::back_tab}},
        {Action::choose_ranks, {U'c'}, "c", "choose the ranks that get a column", "choose", 11},
        {Action::drop_rank, {U'x'}, "x", "drop the selected rank's column"},
        {Action::toggle_threads, {U't'}, "t", "other threads and the GIL holder", "threads", 2},
        {Action::toggle_details, {U'd'}, "d", "pid, memory, Python version and command", "details", 6},
        {Action::toggle_native, {U'b'}, "b", "native frames: C, C++ and Fortran", "native", 3},
        {Action::toggle_variables, {U'v'}, "v", "variables, and how they differ by rank", "vars", 4},
        {Action::toggle_strings, {U'S'}, "S", "the text of strings, which may be secret"},
        {Action::toggle_tasks, {U'a'}, "a", "suspended asyncio tasks", "tasks", 9},
        {Action::toggle_folding, {U'f'}, "f", "show every frame, or fold again", "unfold", 7},
        {Action::open_fold, {keys::enter}, "Enter", "open or close the selected fold"},
        {Action::search, {U'/'}, "/", "search frames, source, variables and waits", "search", 5},
        {Action::next_match, {U'n'}, "n N", "the next or the previous match"},
        {Action::previous_match, {U'N'}},
        {Action::refresh, {U' '}, "space", "refresh now", "refresh", 12},
        {Action::info, {U'i', U'e'}, "i", "the job, its errors and the selection in full", "info", 8},
        {Action::cancel, {keys::escape}, "Esc", "close a page or end a search"},
        {Action::help, {U'?'}, "?", "this page", "help", 0},
        {Action::quit, {U'q', U'Q'}, "q", "quit", "quit", 1},
    });
    return table;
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

std::optional<Action> action_of(char32_t code) {
    for (const auto& binding : bindings()) {
        if (code != 0 && std::ranges::count(binding.codes, code) > 0) return binding.action;
    }
    return std::nullopt;
}

}  // namespace ranktop::tui
