#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ranktop::tui {

/// A character, or one of the codes in `keys`.
struct Key {
    char32_t code = 0;
    int x = 0;  ///< Where the mouse was, from 0.
    int y = 0;

    bool operator==(const Key&) const = default;
};

namespace keys {
enum : char32_t {
    tab = U'\t',
    enter = U'\r',
    escape = 0x1b,
    backspace = 0x7f,
    up = 0x110000,  // The first value beyond Unicode.
    down,
    right,
    left,
    home,
    end,
    page_up,
    page_down,
    back_tab,
    click,
    wheel_up,
    wheel_down,
    wheel_left,
    wheel_right,
};

constexpr char32_t control(char letter) {
    return static_cast<char32_t>(letter) & 0x1fU;
}
}  // namespace keys

/// Turns a terminal's bytes into keys. It knows the sequences of all common terminals, whatever TERM
/// says: under tmux and screen, terminfo would miss clicks beyond column 223.
class KeyDecoder {
public:
    void feed(std::string_view bytes) { pending_ += bytes; }

    /// Nothing until more bytes come. Unknown sequences are dropped.
    std::optional<Key> next();

    /// Whether the start of a sequence waits for its rest.
    [[nodiscard]] bool waiting() const { return !pending_.empty(); }

    /// Stops waiting. What waited was the Escape key, or nothing of use.
    std::optional<Key> give_up();

private:
    std::string pending_;
};

}  // namespace ranktop::tui
