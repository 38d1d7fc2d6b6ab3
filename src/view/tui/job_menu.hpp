#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "view/tui/layout.hpp"
#include "view/tui/prompt.hpp"
#include "view/tui/terminal/key_decoder.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {

/// The job picker without a terminal: keys go in, and a grid comes out.
class JobMenu {
public:
    /// There must be a job.
    JobMenu(std::span<const Job> jobs, bool unicode, int width);

    void press(Key key);
    Grid draw(Size size);

    /// The user has chosen, or has left.
    [[nodiscard]] bool done() const { return done_; }
    [[nodiscard]] std::optional<std::size_t> choice() const { return choice_; }

private:
    void move(int distance);
    void choose(int index);
    void act(Action action);
    void type(char32_t code);
    void narrow(std::string_view words);
    [[nodiscard]] Line key_bar(int width) const;

    const Glyphs* glyphs_;
    std::vector<Line> lines_;            ///< One for each job.
    std::vector<std::string> searched_;  ///< Each job's line and whole command, in lower case.
    std::vector<std::size_t> shown_;     ///< The job in each row.
    Column column_;
    std::optional<Prompt> prompt_;
    bool is_narrowed_ = false;
    bool shows_help_ = false;
    Layout layout_;
    int selected_ = 0;
    int scroll_ = 0;
    bool done_ = false;
    std::optional<std::size_t> choice_;
};

}  // namespace ranktop::tui
