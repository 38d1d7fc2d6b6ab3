#pragma once

#include <optional>

#include "view/cluster/cursor.hpp"
#include "view/cluster/job_table.hpp"
#include "view/tui/terminal/grid.hpp"

namespace ranktop::cluster {

/// The list of jobs on the screen, and what the user has chosen for it.
class JobPane {
public:
    explicit JobPane(const Settings& settings);

    /// The selected job stays selected. The scene must last until the next is shown.
    void show(const Scene& scene);

    /// `all`, `me`, and the site's filters.
    [[nodiscard]] const std::vector<std::string>& choices() const { return choices_; }
    [[nodiscard]] int choice() const { return choice_; }
    /// Any number will do: the choices form a ring.
    void choose(int choice);
    void search(Filter filter);

    [[nodiscard]] Order order() const { return order_; }
    void sort(Order order);
    void sort_by_next_column();

    [[nodiscard]] bool shows(Column column) const;
    void toggle(Column column);
    void toggle_raw_ids() { raw_ids_ = !raw_ids_; }
    /// GPUs give way to CPUs while the map is about those.
    void follow(Mode mode) { mode_ = mode; }

    void toggle_fold();
    void toggle_all_folds();

    [[nodiscard]] const JobRow* selected() const;
    [[nodiscard]] int selected_line() const { return 1 + cursor_.at - cursor_.top; }
    /// False if the filters hide the job.
    bool select(std::string_view id);
    void move(int distance);
    /// On a heading it sorts, and on a row it selects.
    void click(int x, int y);

    tui::Grid draw(tui::Size size, bool focused, Time now, const Glyphs& glyphs);

private:
    void rebuild();
    void note_selection();

    const Settings& settings_;
    const Scene* scene_ = nullptr;
    std::vector<std::string> choices_{"all", "me"};
    int choice_ = 0;
    Filter search_;
    Order order_;
    Folding folding_;
    std::vector<Column> columns_, spare_;
    bool raw_ids_ = false;
    Mode mode_ = Mode::gpu;
    std::vector<JobRow> rows_;
    Cursor cursor_;
    std::string selected_id_;  ///< Empty until the user has moved, so that the cursor stays on top.
    std::vector<JobTable::Place> places_;
};

}  // namespace ranktop::cluster
