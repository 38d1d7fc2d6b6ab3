#include "view/tui/prompt.hpp"

#include "base/unicode.hpp"
#include "view/tui/terminal/key_decoder.hpp"

namespace ranktop::tui {
namespace {

constexpr std::size_t longest_text = 1024;

struct Wording {
    std::string_view question;
    std::string_view advice;
};

Wording wording_of(Action action) {
    if (action == Action::go_to_rank) return {"go to rank", "Enter goes, Esc cancels"};
    if (action == Action::choose_ranks) return {"ranks to show", "such as 0-3,8; empty for all"};
    if (action == Action::go_to_time) return {"go to time", "such as 03:12:45, +90s or -5m"};
    return {"search", "Enter finds, Esc cancels"};
}

void drop_last_character(std::string& text) {
    while (!text.empty() && (text.back() & 0xc0) == 0x80) text.pop_back();
    if (!text.empty()) text.pop_back();
}

}  // namespace

void Prompt::edit(char32_t code) {
    complaint.clear();
    if (code == keys::backspace) {
        drop_last_character(text);
    } else if (code == keys::control('u')) {
        text.clear();
    } else if (code < keys::up && !steers_terminal(code) && text.size() < longest_text) {
        append_utf8(text, code);
    }
}

Line Prompt::line(int width, const Glyphs& glyphs) const {
    const auto [question, advice] = wording_of(action);
    auto typed = Line(" ").add(question, {Ink::accent, true}).add(": ", {Ink::muted});
    typed.add(text).add(" ", {Ink::selected});
    if (!complaint.empty()) return spread(typed, Line(complaint, {Ink::error}).add(" "), width, glyphs);
    const auto aside = Line(advice, {Ink::muted}).add(" ");
    if (typed.width() + aside.width() < width) return spread(typed, aside, width, glyphs);
    return typed.cut_start(width, glyphs);
}

}  // namespace ranktop::tui
