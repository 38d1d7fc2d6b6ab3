#pragma once

#include <algorithm>

#include <gtest/gtest.h>

#include "base/text.hpp"
#include "view/tui/screen.hpp"

namespace ranktop::tui {

inline std::string text_of(const Grid& grid) {
    std::string text;
    for (const auto& line : grid) print_line(text, line, {});
    return text;
}

/// A screen, and a user who types and reads.
struct Viewer {
    explicit Viewer(const Snapshot& snapshot, Size size = {80, 24}, bool unicode = true)
        : Viewer({.unicode = unicode, .extras = snapshot.extras}, snapshot, size) {}

    Viewer(Screen::Settings settings, const Snapshot& snapshot, Size size = {80, 24})
        : screen(std::move(settings), size) {
        show(snapshot);
    }

    void show(const Snapshot& snapshot) { screen.show(std::make_shared<const Snapshot>(snapshot)); }

    void type(std::u32string_view codes) {
        for (const auto code : codes) screen.press({code});
    }

    void click_on(std::string_view words) {
        const auto grid = screen.draw({});
        const auto line =
            std::ranges::find_if(grid, [&](const Line& row) { return row.text().contains(words); });
        ASSERT_NE(line, grid.end()) << text();
        const int x = Line(line->text().substr(0, line->text().find(words))).width();
        screen.press({keys::click, x, static_cast<int>(line - grid.begin())});
    }

    [[nodiscard]] std::string text(Duration age = {}) const {
        return text_of(screen.draw(WallClock::time_point(age)));
    }

    [[nodiscard]] testing::AssertionResult sees(std::string_view words, Duration age = {}) const {
        return testing::AssertionResult(text(age).contains(words)) << "\n" << text(age);
    }

    /// The first word of the highlighted row, not counting the key bar.
    [[nodiscard]] std::string selected() const {
        auto grid = screen.draw({});
        grid.pop_back();
        for (const auto& line : grid) {
            for (const auto& span : line.spans()) {
                const auto words = split_words(span.text);
                if (span.style.ink == Ink::selected && !words.empty()) return std::string(words.front());
            }
        }
        return "nothing";
    }

    Screen screen;
};

}  // namespace ranktop::tui
