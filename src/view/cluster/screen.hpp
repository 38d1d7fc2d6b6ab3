#pragma once

#include <functional>

#include "analysis/cluster/fit.hpp"
#include "model/cluster_feed.hpp"
#include "view/cluster/job_pane.hpp"
#include "view/cluster/node_pane.hpp"
#include "view/tui/prompt.hpp"
#include "view/tui/terminal/key_decoder.hpp"

namespace ranktop::cluster {

/// The cluster screen as keys in and grids out. It knows no terminal.
class Screen {
public:
    /// What a key asks of the caller. `open_job` is for the selected one.
    enum class Wish { nothing, quit, refresh, redraw, open_job };

    /// `settings` must outlive it.
    Screen(const Settings& settings, bool unicode);

    void show(FeedState state);
    /// Shown until the next key.
    void tell(std::string message) { message_ = std::move(message); }
    Wish press(tui::Key key);
    tui::Grid draw(tui::Size size, Time now);

    [[nodiscard]] const Job* selected_job() const;

private:
    enum class Page { none, help, debug, job, node, totals, fit, columns };
    enum class Question { search, fit };

    struct Area {
        int x = 0, y = 0;
        tui::Size size;

        [[nodiscard]] bool holds(tui::Key key) const {
            return key.x >= x && key.x < x + size.width && key.y >= y && key.y < y + size.height;
        }
    };

    struct Button {
        Area area;
        std::function<Wish()> press;
    };

    // screen_input.cpp
    Wish press_anywhere(char32_t code);
    Wish press_in_panes(char32_t code);
    bool press_for_jobs(char32_t code);
    bool press_for_nodes(char32_t code);
    Wish press_in_page(tui::Key key);
    void press_in_prompt(char32_t code);
    Wish click(tui::Key key);
    Wish enter();
    void open_details();
    void open(Page page);
    void ask(Question question, std::string text);
    void set_mode(Mode mode);

    // screen.cpp
    [[nodiscard]] bool has_live_ranks(const JobRow& row) const;
    void add_button(Line& line, int y, const Line& label, std::function<Wish()> press);
    [[nodiscard]] Line title(int width, Time now) const;
    Line tabs(int y, int width);
    Line key_bar(int y, int width);
    [[nodiscard]] Line status_line(int width, Time now) const;
    [[nodiscard]] std::vector<Line> alarms(int width, Time now) const;
    [[nodiscard]] std::vector<Line> page_lines(Time now) const;
    void draw_page(tui::Grid& grid, tui::Size size, Time now);
    void draw_panes(tui::Grid& grid, tui::Size size, Time now);

    const Settings& settings_;
    const Glyphs& glyphs_;
    FeedState state_;
    std::unique_ptr<Scene> scene_;
    JobPane jobs_;
    NodePane nodes_;
    bool nodes_focused_ = false;
    bool one_pane_;

    Page page_ = Page::none;
    Cursor page_cursor_;
    std::string page_subject_;  ///< A job's id or a node's name.
    std::optional<tui::Prompt> prompt_;
    Question question_ = Question::search;
    std::string search_;
    Request request_;
    std::string message_;

    Area body_, job_area_, node_area_;
    std::vector<Button> buttons_;
};

}  // namespace ranktop::cluster
