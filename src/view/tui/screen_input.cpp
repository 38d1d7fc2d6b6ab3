// How the screen answers keys and the mouse.

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/tui/rank_map.hpp"
#include "view/tui/screen.hpp"

namespace ranktop::tui {
namespace {

constexpr int wheel_step = 3;

bool scrolls(char32_t code) {
    return code == keys::up || code == keys::down || code == keys::home || code == keys::end;
}

Result<RankSet> parse_known_ranks(std::string_view text, const Snapshot& snapshot) {
    const auto ranks = RankSet::parse(text);
    if (!ranks) return fail("write ranks like 0-3,8");
    RankSet known;
    for (const auto& rank : snapshot.ranks) {
        if (ranks->contains(rank.number)) known.insert(rank.number);
    }
    if (known.empty()) return fail("there is no such rank here");
    return known;
}

}  // namespace

Screen::Request Screen::press(Key key) {
    notice_.clear();
    if (key.code >= keys::click) return use_mouse(key);
    if (prompt_) {
        type(key.code);
    } else if (key.code >= U'1' && key.code < U'1' + view_kinds.size()) {
        switch_view(key.code - U'1');
    } else if (const auto action =
                   action_of(key.code, page_ != Page::none && scrolls(key.code) ? Mode::live : mode())) {
        return act(*action);
    }
    return Request::none;
}

Screen::Request Screen::act(Action action) {
    if (action == Action::quit) return Request::quit;
    if (action == Action::refresh) {
        refreshing_ = true;
        return Request::refresh;
    }
    const auto toggle_page = [this](Page page) { open_page(page == page_ ? Page::none : page); };
    if (action == Action::help) {
        toggle_page(Page::help);
    } else if ((action == Action::info || action == Action::why) && scene_) {
        toggle_page(action == Action::info ? Page::info : Page::why);
    } else if (action >= Action::earlier) {
        if (page_ == Page::help) open_page(Page::none);
        act_on_timeline(action);
    } else if (action == Action::toggle_verdict || action == Action::toggle_recording) {
        toggle_task(action);
    } else if (page_ != Page::none) {
        act_on_page(action);
    } else if (scene_) {
        act_on_stacks(action);
    }
    return Request::none;
}

void Screen::act_on_page(Action action) {
    if (const auto distance = distance_of(action, page_layout_.rows.height)) {
        scroll_page(*distance);
        return;
    }
    open_page(Page::none);
    if (scene_ && action != Action::cancel && action != Action::open_fold) act_on_stacks(action);
}

void Screen::act_on_stacks(Action action) {
    if (shows_usage() && act_on_usage(action)) return;
    const auto flip = [this](bool& setting) {
        setting = !setting;
        arrange();
    };
    switch (action) {
        case Action::left: browser_.move_columns(-1); break;
        case Action::right: browser_.move_columns(1); break;
        case Action::next_odd: go_to_next_odd(); break;
        case Action::next_view: switch_view((view_ + 1) % view_kinds.size()); break;
        case Action::previous_view: switch_view((view_ + view_kinds.size() - 1) % view_kinds.size()); break;
        case Action::drop_rank: drop_rank(); break;
        case Action::toggle_threads: flip(settings_.threads); break;
        case Action::toggle_details: flip(settings_.details); break;
        case Action::toggle_native:
        case Action::toggle_variables:
        case Action::toggle_strings:
        case Action::toggle_tasks: toggle_extra(action); break;
        case Action::toggle_folding:
            browser_.close_folds();
            flip(folded_);
            break;
        case Action::open_fold: browser_.toggle_fold(); break;
        case Action::choose_ranks: prompt_ = Prompt{action, chosen_.to_string()}; break;
        case Action::go_to_rank:
        case Action::search: prompt_ = Prompt{action}; break;
        case Action::next_match:
        case Action::previous_match: find(action == Action::previous_match); break;
        case Action::sort_left:
        case Action::sort_right:
        case Action::reverse_sort: notice_ = "this key sorts the usage table, which 4 shows"; break;
        case Action::cancel: search_.clear(); break;
        default: browser_.move_rows(distance_of(action, layout_.rows.height).value_or(0));
    }
}

Screen::Request Screen::use_mouse(Key key) {
    const int rows = key.code == keys::wheel_up ? -wheel_step : wheel_step;
    const bool vertical = key.code == keys::wheel_up || key.code == keys::wheel_down;
    if (key.code == keys::click && (page_ == Page::none ? layout_ : page_layout_).timeline.contains(key.y)) {
        settings_.timeline->click(key.x);
    } else if (page_ != Page::none) {
        if (vertical) scroll_page(rows);
        if (key.code == keys::click) open_page(Page::none);
    } else if (key.code == keys::click && layout_.keys.contains(key.y) && !prompt_) {
        const auto buttons = make_key_bar().buttons;
        const auto button = std::ranges::upper_bound(buttons, key.x, {}, &KeyBar::Button::end);
        if (button != buttons.end()) return press({button->code});
    } else if (!scene_) {
        return Request::none;
    } else if (vertical && shows_usage()) {
        usage_.scroll(rows);
    } else if (vertical) {
        browser_.scroll(rows);
    } else if (key.code == keys::click) {
        click(key);
    } else if (!shows_usage()) {
        browser_.move_columns(key.code == keys::wheel_left ? -1 : 1);
    }
    return Request::none;
}

void Screen::click(Key key) {
    if (layout_.map.contains(key.y)) {
        const auto rank = RankMap(*scene_, size_.width).rank_at(key.x, scene_->group_of(browser_.rank()));
        if (rank) go_to(*rank);
    } else if (key.y < layout_.box_top.top) {
        open_page(layout_.banner.contains(key.y) ? Page::why : Page::info);
    } else if (shows_usage()) {
        click_usage(key);
    } else if (layout_.hidden.contains(key.y)) {
        browser_.move_columns(key.x < size_.width / 2 && browser_.first_column() > 0 ? -layout_.columns
                                                                                     : layout_.columns);
    } else if (key.y < layout_.hidden.top) {
        browser_.click(layout_.column_at(key.x), key.y - layout_.rows.top);
    }
}

void Screen::type(char32_t code) {
    if (code == keys::enter) {
        submit_prompt();
    } else if (code == keys::escape) {
        prompt_.reset();
    } else {
        prompt_->edit(code);
    }
}

void Screen::submit_prompt() {
    const auto prompt = *std::exchange(prompt_, std::nullopt);
    if (prompt.action == Action::search) {
        search_ = prompt.text;
        if (!search_.empty()) find(false);
        return;
    }
    if (prompt.action == Action::go_to_time) {
        submit_time(prompt);
        return;
    }
    const auto ranks =
        trim(prompt.text).empty() ? RankSet() : parse_known_ranks(prompt.text, *scene_->snapshot);
    if (!ranks) {
        prompt_ = Prompt{prompt.action, prompt.text, ranks.error().cause};
    } else if (prompt.action == Action::choose_ranks) {
        chosen_ = *ranks;
        if (!chosen_.empty()) browser_.select_rank(chosen_.first());
        switch_view(ranks_view_index);
    } else if (!ranks->empty()) {
        go_to(ranks->first());
    }
}

void Screen::open_page(Page page) {
    page_ = page;
    page_scroll_ = 0;
    arrange_page();
}

void Screen::scroll_page(int distance) {
    const int most = std::max(0, static_cast<int>(page_column_.rows.size()) - page_layout_.rows.height);
    page_scroll_ = std::clamp(page_scroll_ + distance, 0, most);
}

void Screen::switch_view(std::size_t view) {
    const bool problems_change =
        (std::exchange(view_, view) == usage_view_index) != (view == usage_view_index);
    page_ = Page::none;
    if (scene_) browser_.select_rank(browser_.rank());
    if (scene_ && problems_change) {
        make_scene();
    } else {
        arrange();
    }
    if (shows_usage()) usage_.reveal(browser_.rank());
}

void Screen::go_to(int rank) {
    if (view_ == ranks_view_index && !chosen_.empty() && !chosen_.contains(rank)) {
        chosen_.insert(rank);
        arrange();
    }
    browser_.select_rank(rank);
    if (shows_usage()) usage_.reveal(rank);
}

void Screen::go_to_next_odd() {
    const auto& groups = scene_->groups;
    const auto selected = scene_->group_of(browser_.rank()).value_or(0);
    for (std::size_t step = 1; step <= groups.size(); ++step) {
        const auto& group = groups[(selected + step) % groups.size()];
        const auto blamed = scene_->blame.among(group);
        if (!group.odd && !group.hole && blamed.empty()) continue;
        go_to((blamed.empty() ? group.ranks : blamed).first());
        return;
    }
    notice_ = "no group stands out";
}

void Screen::drop_rank() {
    const auto& view = browser_.view();
    if (view_ != ranks_view_index || view.column_count() < 2) {
        notice_ = view_ == ranks_view_index ? "the last column stays" : "x drops a column of the ranks view";
        return;
    }
    chosen_ = {};
    for (std::size_t index = 0; index < view.column_count(); ++index) {
        if (index != browser_.selected_column()) chosen_.insert(view.rank_at(index));
    }
    arrange();
}

void Screen::find(bool backwards) {
    if (search_.empty()) {
        notice_ = "press / to search";
    } else if (!browser_.find(Search(search_, *scene_->snapshot), backwards)) {
        notice_ = fmt::format("nothing matches '{}'", search_);
    }
}

}  // namespace ranktop::tui
