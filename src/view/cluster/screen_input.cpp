#include <utility>

#include "view/cluster/screen.hpp"
#include "view/tui/common_keys.hpp"

namespace ranktop::cluster {
namespace {

namespace keys = tui::keys;
using tui::Action;
using tui::common_action_of;

constexpr int wheel_step = 3;

/// How far a key moves in a list of which so many lines are in sight. 0 for any other key.
int distance_of(char32_t code, int height) {
    if (const auto action = common_action_of(code)) return tui::distance_of(*action, height).value_or(0);
    switch (code) {
        case U'w': return -1;
        case U's': return 1;
        case keys::wheel_up: return -wheel_step;
        case keys::wheel_down: return wheel_step;
        default: return 0;
    }
}

}  // namespace

Screen::Wish Screen::press(tui::Key key) {
    message_.clear();
    if (prompt_) {
        press_in_prompt(key.code);
        return Wish::nothing;
    }
    if (key.code == keys::click) {
        const auto button =
            std::ranges::find_if(buttons_, [&](const Button& each) { return each.area.holds(key); });
        if (button != buttons_.end()) return button->press();
    }
    if (page_ != Page::none) return press_in_page(key);
    if (!scene_) return press_anywhere(key.code);
    if (key.code == keys::click) return click(key);
    if (key.code != keys::wheel_up && key.code != keys::wheel_down) return press_in_panes(key.code);
    if (node_area_.holds(key)) {
        nodes_.scroll(distance_of(key.code, 0));
    } else {
        jobs_.move(distance_of(key.code, 0));
    }
    return Wish::nothing;
}

Screen::Wish Screen::press_anywhere(char32_t code) {
    const auto action = common_action_of(code);
    if (action == Action::quit || action == Action::cancel) return Wish::quit;
    if (action == Action::help) open(Page::help);
    switch (code) {
        case U' ': return Wish::refresh;
        case U'y': return Wish::redraw;
        case U'D': open(Page::debug); break;
        case U'u':
            if (scene_) open(Page::totals);
            break;
        case U'c':
            if (scene_) open(Page::columns);
            break;
        case U'r':
            if (scene_) ask(Question::fit, request_.text);
            break;
        default: break;
    }
    return Wish::nothing;
}

Screen::Wish Screen::press_in_panes(char32_t code) {
    if (const int distance = distance_of(code, (nodes_focused_ ? node_area_ : job_area_).size.height)) {
        if (nodes_focused_) {
            nodes_.move(distance);
        } else {
            jobs_.move(distance);
        }
    } else if (code == keys::enter) {
        return enter();
    } else if (common_action_of(code) == Action::search) {
        ask(Question::search, search_);
    } else if (common_action_of(code) == Action::cancel && !search_.empty()) {
        search_.clear();
        jobs_.search({});
    } else if (!press_for_jobs(code) && !press_for_nodes(code)) {
        return press_anywhere(code);
    }
    return Wish::nothing;
}

bool Screen::press_for_jobs(char32_t code) {
    const auto order = jobs_.order();
    switch (code) {
        case keys::left:
        case U'h':
        case U'a': jobs_.choose(jobs_.choice() - 1); break;
        case keys::right:
        case U'l':
        case U'd': jobs_.choose(jobs_.choice() + 1); break;
        case U'm': jobs_.choose(jobs_.choice() == 1 ? 0 : 1); break;
        case U'f': jobs_.toggle_fold(); break;
        case U'F': jobs_.toggle_all_folds(); break;
        case U'S': jobs_.sort(order.column == Column::priority ? Order{} : Order{Column::priority}); break;
        case U'o': jobs_.sort_by_next_column(); break;
        case U'O': jobs_.sort({order.column, !order.reversed}); break;
        case U'p': jobs_.toggle(Column::priority); break;
        case U't': jobs_.toggle(Column::account); break;
        case U'z': jobs_.toggle(Column::start); break;
        case U'b': jobs_.toggle_raw_ids(); break;
        case U'e': open_details(); break;
        default: return false;
    }
    return true;
}

bool Screen::press_for_nodes(char32_t code) {
    const auto mode = nodes_.mode();
    switch (code) {
        case U'g':
            set_mode(mode == Mode::gpu ? Mode::memory : mode == Mode::memory ? Mode::cpu : Mode::gpu);
            break;
        case U'i': set_mode(mode == Mode::info ? Mode::gpu : Mode::info); break;
        case U'n': nodes_.toggle_density(); break;
        case U'v': one_pane_ = !one_pane_; break;
        case keys::tab:
        case keys::back_tab: nodes_focused_ = !nodes_focused_; break;
        default: return false;
    }
    return true;
}

void Screen::set_mode(Mode mode) {
    nodes_.set_mode(mode);
    jobs_.follow(mode);
}

void Screen::open(Page page) {
    page_ = page_ == page ? Page::none : page;
    page_cursor_ = {};
}

void Screen::open_details() {
    if (const auto* use = nodes_.selected(); nodes_focused_ && use != nullptr) {
        page_subject_ = use->node->name;
        open(Page::node);
    } else if (const auto* job = selected_job(); !nodes_focused_ && job != nullptr) {
        page_subject_ = job->id;
        open(Page::job);
    }
}

Screen::Wish Screen::enter() {
    const auto* row = nodes_focused_ ? nullptr : jobs_.selected();
    if (nodes_focused_ && nodes_.dense()) {
        nodes_.toggle_density();
    } else if (row != nullptr && !row->folded.empty()) {
        jobs_.toggle_fold();
    } else if (row != nullptr && has_live_ranks(*row)) {
        return Wish::open_job;
    } else {
        open_details();
    }
    return Wish::nothing;
}

Screen::Wish Screen::click(tui::Key key) {
    if (job_area_.holds(key)) {
        const int y = key.y - job_area_.y;
        const bool again = !std::exchange(nodes_focused_, false) && y == jobs_.selected_line();
        jobs_.click(key.x - job_area_.x, y);
        const auto* row = jobs_.selected();
        if (y > 0 && row != nullptr && row->foldable && (key.x < 2 || (again && !row->folded.empty()))) {
            jobs_.toggle_fold();
        } else if (again) {
            open_details();
        }
    } else if (node_area_.holds(key)) {
        const auto target = nodes_.click(key.x - node_area_.x, key.y - node_area_.y);
        nodes_focused_ =
            !target || target->job == nullptr || job_area_.size.height == 0 || !jobs_.select(target->job->id);
        if (target && nodes_focused_) {
            page_subject_ = target->job == nullptr ? target->node->node->name : target->job->id;
            open(target->job == nullptr ? Page::node : Page::job);
        }
    }
    return Wish::nothing;
}

Screen::Wish Screen::press_in_page(tui::Key key) {
    const bool choosing = page_ == Page::columns;
    if (choosing && key.code == keys::click) page_cursor_.at = page_cursor_.top + key.y - body_.y - 1;
    if (const int distance = distance_of(key.code, body_.size.height)) {
        page_cursor_.at = std::clamp(page_cursor_.at + distance, 0, choosing ? column_count - 1 : 1 << 24);
    } else if (choosing && (key.code == U' ' || key.code == keys::enter || key.code == keys::click)) {
        if (page_cursor_.at >= 0 && page_cursor_.at < column_count)
            jobs_.toggle(static_cast<Column>(page_cursor_.at));
    } else if (common_action_of(key.code) == Action::cancel || key.code == keys::enter || key.code == U'e') {
        page_ = Page::none;
    } else {
        return press_anywhere(key.code);
    }
    return Wish::nothing;
}

void Screen::ask(Question question, std::string text) {
    question_ = question;
    prompt_.emplace().text = std::move(text);
}

void Screen::press_in_prompt(char32_t code) {
    if (code == keys::escape) {
        if (question_ == Question::search) jobs_.search(parse_search(search_).value_or(Filter()));
        return prompt_.reset();
    }
    prompt_->edit(code);
    if (question_ == Question::search) {
        auto filter = parse_search(prompt_->text);
        if (filter) jobs_.search(std::move(*filter));
        if (code != keys::enter) return;
        if (!filter) {
            prompt_->complaint = filter.error().cause;
            return;
        }
        search_ = prompt_->text;
        prompt_.reset();
    } else if (code == keys::enter) {
        auto request = Request::parse(prompt_->text);
        if (!request) {
            prompt_->complaint = request.error().cause;
            return;
        }
        request_ = std::move(*request);
        prompt_.reset();
        page_ = Page::fit;
        page_cursor_ = {};
    }
}

}  // namespace ranktop::cluster
