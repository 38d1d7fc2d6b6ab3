#include "view/tui/terminal/terminal_type.hpp"

#include <fmt/core.h>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace ranktop::tui {
namespace {

constexpr std::string_view system_folders =
    "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo:/usr/lib64/terminfo:"
    "/usr/local/share/terminfo:/run/current-system/sw/share/terminfo";
constexpr std::size_t max_entry_size = 32768;

constexpr int magic_of_short_numbers = 0432;
constexpr int magic_of_long_numbers = 01036;
constexpr std::size_t header_size = 12;

// Capabilities by their places in an entry's three tables, with the names of terminfo(5).
constexpr std::size_t auto_right_margin = 1;
constexpr std::size_t eat_newline_glitch = 4;
constexpr std::size_t max_colors = 13;
constexpr std::size_t cursor_address = 10;
constexpr std::size_t cursor_invisible = 13;
constexpr std::size_t cursor_normal = 16;
constexpr std::size_t enter_ca_mode = 28;
constexpr std::size_t exit_ca_mode = 40;
constexpr std::size_t key_mouse = 355;

/// One of a table of little-endian numbers. It is negative, as absent ones are, if the table is too short.
int number_at(std::string_view table, std::size_t index, std::size_t width = 2) {
    if ((index + 1) * width > table.size()) return -1;
    std::uint32_t value = 0;
    for (std::size_t i = width; i-- > 0;)
        value = value << 8 | static_cast<unsigned char>(table[index * width + i]);
    return width == 2 ? static_cast<std::int16_t>(value) : static_cast<std::int32_t>(value);
}

/// Delays such as `$<5>` are for terminals without flow control.
std::string without_delays(std::string text) {
    for (auto start = text.find("$<"); start != std::string::npos; start = text.find("$<")) {
        const auto end = text.find('>', start);
        text.erase(start, end == std::string::npos ? end : end + 1 - start);
    }
    return text;
}

std::vector<std::string> terminfo_folders(const Environment& environment) {
    std::vector<std::string> folders;
    const auto add = [&](std::string_view list) {
        for (const auto folder : split_words(list, ":")) folders.emplace_back(folder);
    };
    add(environment.text("TERMINFO"));
    if (environment.has("HOME")) folders.push_back(environment.text("HOME") + "/.terminfo");
    add(environment.text("TERMINFO_DIRS"));
    add(system_folders);
    if (environment.has("CONDA_PREFIX"))
        folders.push_back(environment.text("CONDA_PREFIX") + "/share/terminfo");
    return folders;
}

}  // namespace

std::optional<TerminalType> parse_terminfo(std::string_view entry) {
    const int magic = number_at(entry, 0);
    if (magic != magic_of_short_numbers && magic != magic_of_long_numbers) return std::nullopt;
    const std::size_t number_width = magic == magic_of_short_numbers ? 2 : 4;

    std::size_t position = header_size;
    bool is_whole = true;
    const auto take_table = [&](std::size_t place_of_count, std::size_t width) {
        const int count = number_at(entry, place_of_count);
        is_whole = is_whole && count >= 0 && position + count * width <= entry.size();
        const auto table = is_whole ? entry.substr(position, count * width) : "";
        position += table.size();
        return table;
    };
    take_table(1, 1);  // Its names.
    const auto switches = take_table(2, 1);
    position += position % 2;
    const auto numbers = take_table(3, number_width);
    const auto offsets = take_table(4, 2);
    const auto texts = take_table(5, 1);
    if (!is_whole) return std::nullopt;

    const auto is_on = [&](std::size_t place) { return place < switches.size() && switches[place] == 1; };
    const auto text = [&](std::size_t place) {
        const int offset = number_at(offsets, place);
        const auto rest = offset >= 0 && offset < std::ssize(texts) ? texts.substr(offset) : "";
        return without_delays(std::string(rest.substr(0, rest.find('\0'))));
    };
    return TerminalType{.takes_ansi = text(cursor_address).starts_with("\x1b["),
                        .has_mouse = !text(key_mouse).empty(),
                        .scrolls_at_last_cell = is_on(auto_right_margin) && !is_on(eat_newline_glitch),
                        .colour_count = std::max(number_at(numbers, max_colors, number_width), 0),
                        .enter_screen = text(enter_ca_mode),
                        .leave_screen = text(exit_ca_mode),
                        .hide_cursor = text(cursor_invisible),
                        .show_cursor = text(cursor_normal)};
}

TerminalType find_terminal_type(const Environment& environment) {
    const auto name = environment.text("TERM");
    if (name == "dumb") return {.takes_ansi = false};
    if (name.empty() || name.contains('/')) return {};
    for (const auto& folder : terminfo_folders(environment)) {
        // The second form is for file systems that ignore case, and conda uses it everywhere.
        for (const auto& initial : {name.substr(0, 1), fmt::format("{:02x}", name.front() & 0xff)}) {
            const auto path = real_path_of_file(fmt::format("{}/{}/{}", folder, initial, name));
            if (auto type = parse_terminfo(read_file(path, max_entry_size).value_or(""))) return *type;
        }
    }
    return {};
}

}  // namespace ranktop::tui
