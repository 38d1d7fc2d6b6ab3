#pragma once

#include "view/cluster/cursor.hpp"
#include "view/cluster/node_map.hpp"
#include "view/tui/terminal/grid.hpp"

namespace ranktop::cluster {

/// The totals and the map on the screen.
class NodePane {
public:
    NodePane(const Settings& settings, const Marks& marks)
        : marks_(marks), mode_(settings.mode), density_(settings.density) {}

    /// The scene must last until the next is shown.
    void show(const Scene& scene);
    /// Lays the pane out for at most this size, if anything has changed, and gives the lines that it has.
    int prepare(tui::Size size, std::span<const Job* const> selected, Time now);
    tui::Grid draw(tui::Size size, bool focused);

    [[nodiscard]] Mode mode() const { return mode_; }
    void set_mode(Mode mode);
    [[nodiscard]] bool dense() const { return dense_; }
    /// The cursor stays with its node.
    void toggle_density();

    void move(int distance);
    void scroll(int distance);
    /// The first node on the cursor's line. Null if there is none.
    [[nodiscard]] const NodeUse* selected() const;
    /// Moves the cursor there, and gives what stands there, if anything.
    std::optional<MapLine::Target> click(int x, int y);

private:
    void add(std::span<const Line> lines, int width);

    const Marks& marks_;
    const Scene* scene_ = nullptr;
    Mode mode_;
    Density density_;
    bool dense_ = false;
    std::vector<MapLine> lines_;  ///< Empty when they must be made anew.
    tui::Size size_;
    std::vector<const Job*> selected_jobs_;
    const NodeUse* sought_ = nullptr;
    Cursor cursor_;
    int height_ = 0;
};

}  // namespace ranktop::cluster
