#include "view/tui/terminal/key_decoder.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace ranktop::tui {
namespace {

constexpr std::size_t longest_sequence = 32;

/// A length of 0 means that more bytes are needed.
struct Decoded {
    std::size_t length = 0;
    std::optional<Key> key;
};

std::optional<Key> mouse_key(int button, int column, int row) {
    constexpr int modifiers = 4 | 8 | 16;
    constexpr int shift = 4;
    if (column < 1 || row < 1) return std::nullopt;
    const auto at = [&](char32_t code) { return Key{code, column - 1, row - 1}; };
    switch (button & ~modifiers) {
        case 0: return at(keys::click);
        case 64: return at((button & shift) != 0 ? keys::wheel_left : keys::wheel_up);
        case 65: return at((button & shift) != 0 ? keys::wheel_right : keys::wheel_down);
        case 66: return at(keys::wheel_left);
        case 67: return at(keys::wheel_right);
        default: return std::nullopt;
    }
}

std::optional<Key> sequence_key(std::string_view parameters, char final) {
    if (parameters.starts_with('<')) {
        const auto fields = split(parameters.substr(1), ';');
        if (final != 'M' || fields.size() != 3) return std::nullopt;
        const auto field = [&](std::size_t index) { return parse_number<int>(fields[index]).value_or(-1); };
        return mouse_key(field(0), field(1), field(2));
    }
    struct Known {
        std::string_view name;
        char32_t code;
    };
    constexpr auto known = std::to_array<Known>({
        {"A", keys::up},
        {"B", keys::down},
        {"C", keys::right},
        {"D", keys::left},
        {"H", keys::home},
        {"F", keys::end},
        {"Z", keys::back_tab},
        {"M", keys::enter},
        {"1", keys::home},
        {"7", keys::home},
        {"4", keys::end},
        {"8", keys::end},
        {"5", keys::page_up},
        {"6", keys::page_down},
    });
    const auto name = final == '~' ? parameters.substr(0, parameters.find(';')) : std::string_view(&final, 1);
    const auto* found = std::ranges::find(known, name, &Known::name);
    return found == known.end() ? std::nullopt : std::optional(Key{found->code});
}

Decoded decode_escape(std::string_view bytes) {
    if (bytes.size() < 2) return {};
    if (bytes[1] != '[' && bytes[1] != 'O') return {1, Key{keys::escape}};
    if (bytes.starts_with("\x1b[M")) {
        if (bytes.size() < 6) return {};
        const auto field = [&](std::size_t index) { return static_cast<unsigned char>(bytes[index]) - 32; };
        return {6, mouse_key(field(3), field(4), field(5))};
    }
    for (std::size_t at = 2; at < bytes.size(); ++at) {
        if (bytes[at] >= '@' && bytes[at] <= '~')
            return {at + 1, sequence_key(bytes.substr(2, at - 2), bytes[at])};
        if (bytes[at] < ' ' || bytes[at] > '~' || at == longest_sequence) return {.length = at};
    }
    return {};
}

Decoded decode(std::string_view bytes) {
    if (bytes.front() == '\x1b') return decode_escape(bytes);
    if (bytes.front() == '\n') return {1, Key{keys::enter}};
    if (bytes.front() == '\b') return {1, Key{keys::backspace}};
    const auto wanted = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(bytes.front())));
    if (wanted <= 4 && bytes.size() < wanted) return {};
    auto rest = bytes;
    const auto character = take_utf8(rest);
    return {bytes.size() - rest.size(), character ? std::optional(Key{*character}) : std::nullopt};
}

}  // namespace

std::optional<Key> KeyDecoder::next() {
    while (!pending_.empty()) {
        const auto [length, key] = decode(pending_);
        if (length == 0) break;
        pending_.erase(0, length);
        if (key) return key;
    }
    return std::nullopt;
}

std::optional<Key> KeyDecoder::give_up() {
    const bool lone_escape = pending_ == "\x1b";
    pending_.clear();
    return lone_escape ? std::optional(Key{keys::escape}) : std::nullopt;
}

}  // namespace ranktop::tui
