#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/as_asked.hpp"
#include "view/tui/banner.hpp"
#include "view/tui/browser.hpp"
#include "view/tui/footer.hpp"
#include "view/tui/layout.hpp"
#include "view/tui/prompt.hpp"
#include "view/tui/terminal/key_decoder.hpp"
#include "view/tui/timeline.hpp"
#include "view/tui/views/usage_table.hpp"

namespace ranktop::tui {

/// The screen without a terminal: snapshots and keys go in, and a grid comes out. With a timeline it is that
/// of a review.
class Screen {
public:
    struct Settings {
        bool unicode = true;
        bool threads = false;
        bool details = false;
        Duration refresh = std::chrono::seconds(1);
        Extras extras;
        bool verdict = false;
        std::optional<Timeline> timeline;
        /// With a timeline: the sample that a typed time means.
        std::function<Result<std::size_t>(Moments, std::string_view)> find_time;
    };

    /// What a key asks of the program around the screen.
    enum class Request { none, refresh, quit };

    /// What the user wants of that program until further notice.
    struct Wishes {
        Extras extras;  ///< What the next snapshot should hold. Evidence is the program's affair.
        bool verdict = false;
        bool recording = false;
        std::size_t position = 0;  ///< On the timeline.

        bool operator==(const Wishes&) const = default;
    };

    Screen(Settings settings, Size size);

    /// What the snapshot holds beyond the user's wishes is not shown. `problems` are added to its own.
    /// For a large job it breathes, and the last snapshot answers keys meanwhile.
    void show(std::shared_ptr<const Snapshot> snapshot, std::vector<Error> problems = {});
    void set_judgement(Judgement judgement);
    /// Says what is going on, until the first snapshot.
    void set_status(std::string status) { status_ = std::move(status); }
    /// Stands in place of the key bar until the next key.
    void set_notice(std::string notice) { notice_ = std::move(notice); }
    /// The size of the file that is being recorded to, if there is one.
    void set_recorded(std::optional<std::uint64_t> bytes) { recorded_ = bytes; }
    void refuse_recording() { recording_ = false; }
    void update_timeline(const Timeline::Recording& recording) { settings_.timeline->update(recording); }
    /// What is added to it shows with the next snapshot.
    [[nodiscard]] UsageTable& usage() { return usage_; }

    void resize(Size size);
    Request press(Key key);

    [[nodiscard]] Wishes wishes() const;
    /// Only for a review.
    [[nodiscard]] const Timeline& timeline() const { return *settings_.timeline; }

    [[nodiscard]] Grid draw(WallClock::time_point now) const;

    /// How long what `draw` gives stays true, if nothing happens. Nothing means for ever.
    [[nodiscard]] std::optional<Duration> lifetime(WallClock::time_point now) const;

private:
    enum class Page { none, help, info, why };

    void make_scene();
    [[nodiscard]] std::unique_ptr<Scene> scene_of(const std::shared_ptr<const Snapshot>& read);
    void prepare(const Scene& scene) const;
    [[nodiscard]] RowOptions row_options(const Scene& scene) const;
    void arrange();
    void arrange_page();

    Request act(Action action);
    void act_on_page(Action action);
    void act_on_stacks(Action action);
    bool act_on_usage(Action action);
    void act_on_timeline(Action action);
    Request use_mouse(Key key);
    void click(Key key);
    void click_usage(Key key);
    void type(char32_t code);
    void submit_prompt();
    void submit_time(const Prompt& prompt);
    void open_page(Page page);
    void scroll_page(int distance);
    void switch_view(std::size_t view);
    void go_to(int rank);
    void go_to_next_odd();
    void drop_rank();
    void toggle_extra(Action action);
    void toggle_task(Action action);
    void find(bool backwards);

    [[nodiscard]] const Glyphs& glyphs() const { return glyphs_for(settings_.unicode); }
    [[nodiscard]] const Extras& extras() const { return settings_.extras; }
    [[nodiscard]] Mode mode() const { return settings_.timeline ? Mode::review : Mode::live; }
    [[nodiscard]] const Verdict* verdict() const { return judgement_.verdict.get(); }
    [[nodiscard]] bool shows_variables(const Scene& scene) const;
    [[nodiscard]] bool shows_usage() const;
    [[nodiscard]] bool lacks_extras() const;
    [[nodiscard]] std::string_view why_no_verdict() const;
    [[nodiscard]] std::vector<Line> banner(WallClock::time_point now) const;
    [[nodiscard]] std::optional<Line> banner_corner(WallClock::time_point now) const;
    [[nodiscard]] Line status_line(WallClock::time_point now) const;
    [[nodiscard]] KeyBar make_key_bar() const;
    [[nodiscard]] Line bottom_line() const;
    void draw_header(Grid& grid, const Layout& layout, WallClock::time_point now) const;
    void draw_columns(Grid& grid) const;
    void draw_waiting(Grid& grid) const;

    Settings settings_;
    Size size_;
    std::string status_;
    std::shared_ptr<const Snapshot> read_;  ///< With all that was read. Null for a large job that runs.
    std::vector<Error> problems_;
    AsAsked as_asked_;
    std::unique_ptr<Scene> scene_;  ///< Null before the first snapshot.
    Judgement judgement_;
    std::size_t view_ = 0;
    bool folded_ = true;
    RankSet chosen_;
    Layout layout_;
    Browser browser_;
    UsageTable usage_;

    std::optional<Prompt> prompt_;
    std::string search_;
    std::string notice_;
    bool refreshing_ = false;  ///< The user asked for a snapshot, and it has not come.
    bool recording_ = false;
    std::optional<std::uint64_t> recorded_;

    Page page_ = Page::none;
    Column page_column_;
    Layout page_layout_;
    int page_scroll_ = 0;
};

}  // namespace ranktop::tui
