#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "view/tui/terminal/paint.hpp"
#include "view/tui/terminal/terminal_type.hpp"

namespace ranktop::tui {
namespace {

using namespace std::string_literals;

TEST(TerminalType, AnUnknownOneIsTakenForXterm) {
    for (const auto* name : {"", "no-such-terminal", "../x/xterm"}) {
        const auto type = find_terminal_type(Environment("TERM="s + name + '\0'));
        EXPECT_TRUE(type.takes_ansi);
        EXPECT_EQ(type.colour_count, 256);
    }
    EXPECT_FALSE(find_terminal_type(Environment("TERM=dumb\0"s)).takes_ansi);
}

TEST(TerminalType, ADamagedEntryIsRefusedOrReadWithinItsBounds) {
    const auto header = "\x1a\x01\x02\0\x02\0\0\0\x0b\0\x04\0"s;
    const auto entry = header + "x\0\0\x01"s + std::string(20, '\xff') + "\0\0\x1b[H\0"s;
    ASSERT_TRUE(parse_terminfo(entry));
    EXPECT_TRUE(parse_terminfo(entry)->takes_ansi);
    EXPECT_TRUE(parse_terminfo(entry)->scrolls_at_last_cell);
    for (std::size_t size = 0; size < entry.size(); ++size)
        EXPECT_FALSE(parse_terminfo(entry.substr(0, size)));
    EXPECT_TRUE(rc::check([&](std::size_t place, char byte) {
        auto damaged = entry;
        damaged[place % entry.size()] = byte;
        if (const auto type = parse_terminfo(damaged)) RC_ASSERT(type->enter_screen.size() < entry.size());
    }));
}

Line row(std::string_view middle) {
    return Line("界 ", {.bold = true}).add(middle).add("|", {.ink = Ink::selected});
}

TEST(Paint, SendsOnlyTheSpansThatChanged) {
    const Brush brush{.colour_count = 256, .unicode = true};
    EXPECT_EQ(paint({row("a "), row("b ")}, {row("a "), row("c ")}, brush), "\x1b[2;4Hc ");
    EXPECT_EQ(paint({row("a ")}, {row("a ")}, brush), "");
    EXPECT_EQ(paint({}, {row("a ")}, brush), "\x1b[1;1H\x1b[1m界 \x1b[0ma \x1b[38;5;231;48;5;25m|\x1b[0m");
}

TEST(Paint, ErasesInPlaceOfBlanksAtTheEdge) {
    EXPECT_EQ(paint({Line("long")}, {Line("a   ")}, {}), "\x1b[1;1Ha\x1b[K");
}

TEST(Paint, APlainTerminalGetsAsciiAndKeepsItsCorner) {
    EXPECT_EQ(paint({}, {row("a")}, {}), "\x1b[1;1H\x1b[1m?? \x1b[0ma\x1b[7m|\x1b[0m");
    EXPECT_EQ(paint({}, {Line("abc")}, {.spares_last_cell = true}), "\x1b[1;1H\x1b[K\x1b[1;1Hab");
}

}  // namespace
}  // namespace ranktop::tui
