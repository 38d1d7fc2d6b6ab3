#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/timeline/moments.hpp"
#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {

/// The samples of a recording along the width of the screen, and the one that is selected. A cell stands for
/// a stretch of time, and so for any number of samples.
class Timeline {
public:
    struct Recording {
        Moments moments;            ///< Not empty. It is copied.
        bool only_changes = false;  ///< A sample holds until the next one, however far off that is.
        bool ended = false;
    };

    Timeline(const Recording& recording, std::size_t position);

    /// Takes the recording as it is now. The selection keeps its time, or stays at the end if it is there.
    void update(const Recording& recording);
    void resize(int width);

    void go_to(std::size_t position);
    /// To the nearest cell on that side that has a sample.
    void step(bool backwards);
    void click(int x);

    /// These give false if there is nowhere to go.
    bool zoom_in();
    bool zoom_out();
    bool go_to_change(bool backwards);
    /// The start of the latest hang that began before the selection, or else of the last one.
    bool go_to_hang();

    [[nodiscard]] Moments moments() const { return moments_; }
    [[nodiscard]] std::size_t position() const { return position_; }
    [[nodiscard]] bool at_end() const { return position_ + 1 == moments_.size(); }
    [[nodiscard]] bool job_ended() const { return ended_; }
    /// The one that the selection lies in.
    [[nodiscard]] std::optional<Hang> hang() const;

    /// At most `height` lines: what is selected, the divergence, the verdicts and the times.
    [[nodiscard]] std::vector<Line> lines(int height, const Glyphs& glyphs) const;

private:
    /// The samples from `begin` up to `end`.
    struct Samples {
        std::size_t begin = 0;
        std::size_t end = 0;
    };

    void take(const Recording& recording);
    void reveal();
    void centre();

    [[nodiscard]] Duration whole_cell_time() const;
    [[nodiscard]] Duration cell_time() const { return zoomed_cell_time_.value_or(whole_cell_time()); }
    [[nodiscard]] std::int64_t cell_of(std::size_t index) const { return offsets_[index] / cell_time(); }
    [[nodiscard]] Samples taken_in(std::int64_t cell) const;
    /// For a cell in which none was taken, the one before if that still holds.
    [[nodiscard]] Samples shown_in(std::int64_t cell) const;
    [[nodiscard]] WallClock::time_point time_of(std::int64_t cell) const;

    [[nodiscard]] Line heading(const Glyphs& glyphs) const;
    [[nodiscard]] Line divergence_strip(const Glyphs& glyphs) const;
    [[nodiscard]] Line verdict_strip(const Glyphs& glyphs) const;
    [[nodiscard]] Line axis(const Glyphs& glyphs) const;
    [[nodiscard]] Line label(std::string_view text) const;

    std::vector<Moment> moments_;    ///< With a hang's verdict from where it began.
    std::vector<Duration> offsets_;  ///< From the first sample. They never fall, even if the clock did.
    std::vector<Hang> hangs_;
    Duration holds_for_{};  ///< A longer time without a sample is a gap in the recording.
    double greatest_divergence_ = 0;
    bool ended_ = false;

    std::size_t position_ = 0;
    int width_ = 0;
    int left_ = 0;
    int cells_ = 1;
    std::optional<Duration> zoomed_cell_time_;  ///< Without it, all of the recording is in sight.
    std::int64_t first_cell_ = 0;
};

}  // namespace ranktop::tui
