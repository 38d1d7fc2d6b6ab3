#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "view/tui/browser.hpp"
#include "view/tui/footer.hpp"
#include "view/tui/key_decoder.hpp"
#include "view/tui/layout.hpp"
#include "view/tui/prompt.hpp"

namespace ranktop::tui {

/// The live screen without a terminal: snapshots and keys go in, and a grid comes out.
class Screen {
public:
    struct Settings {
        bool unicode = true;
        bool threads = false;
        bool details = false;
        Duration refresh = std::chrono::seconds(1);
        Extras extras;
    };

    /// What a key asks of the program around the screen.
    enum class Request { none, refresh, quit };

    Screen(Settings settings, Size size);

    void show(std::shared_ptr<const Snapshot> snapshot);
    void set_status(std::string status) { status_ = std::move(status); }
    void resize(Size size);
    Request press(Key key);

    /// What the next snapshot should hold.
    [[nodiscard]] const Extras& extras() const { return settings_.extras; }

    [[nodiscard]] Grid draw(WallClock::time_point now) const;

    /// How long what `draw` gives stays true, if nothing happens. Nothing means for ever.
    [[nodiscard]] std::optional<Duration> lifetime(WallClock::time_point now) const;

private:
    enum class Page { none, help, info };

    void arrange();
    void arrange_page();

    Request act(Action action);
    void act_on_page(Action action);
    void act_on_stacks(Action action);
    Request use_mouse(Key key);
    void click(Key key);
    void type(char32_t code);
    void submit_prompt();
    void open_page(Page page);
    void scroll_page(int distance);
    void switch_view(std::size_t view);
    void go_to(int rank);
    void go_to_next_odd();
    void drop_rank();
    void toggle_extra(Action action);
    void find(bool backwards);

    [[nodiscard]] const Glyphs& glyphs() const { return glyphs_for(settings_.unicode); }
    [[nodiscard]] bool shows_variables() const;
    [[nodiscard]] KeyBar make_key_bar() const;
    [[nodiscard]] Line bottom_line() const;
    void draw_header(Grid& grid, const Layout& layout, WallClock::time_point now) const;
    void draw_columns(Grid& grid) const;
    void draw_waiting(Grid& grid) const;

    Settings settings_;
    Size size_;
    std::string status_;
    std::unique_ptr<const Scene> scene_;  ///< Null before the first snapshot.
    std::size_t view_ = 0;
    bool folded_ = true;
    RankSet chosen_;
    Layout layout_;
    Browser browser_;

    std::optional<Prompt> prompt_;
    std::string search_;
    std::string notice_;       ///< Stands in place of the key bar until the next key.
    bool refreshing_ = false;  ///< The user asked for a snapshot, and it has not come.

    Page page_ = Page::none;
    Column page_column_;
    Layout page_layout_;
    int page_scroll_ = 0;
};

}  // namespace ranktop::tui
