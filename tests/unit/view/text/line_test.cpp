#include "view/text/line.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/text.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;

std::string printed(const Line& line, const TextStyle& style) {
    std::string text;
    print_line(text, line, style);
    return text;
}

TEST(Line, NeutralisesWhatItIsGiven) {
    EXPECT_EQ(Line("a\x1b[2J\xff").text(), "a\\x1b[2J\\xff");
}

TEST(Line, CountsCellsAndCutsBetweenCharacters) {
    EXPECT_EQ(Line("注意e\u0301").width(), 5);
    EXPECT_EQ(Line("注意力").cut_end(4, unicode_glyphs).text(), "注…");
    EXPECT_EQ(Line("abcdef").cut_start(5, ascii_glyphs).text(), "..def");
    EXPECT_EQ(Line("abcdef").cut_end(1, ascii_glyphs).text(), "a");
}

TEST(Line, CuttingAndWrappingKeepWithinTheWidth) {
    EXPECT_TRUE(rc::check([] {
        const auto piece = rc::gen::element<std::string>("a", "word", " ", ",", "注", "\x1b");
        const Line line(join(*rc::gen::container<std::vector<std::string>>(piece), ""));
        const int width = *rc::gen::inRange(4, 30);
        RC_ASSERT(line.cut_end(width, unicode_glyphs).width() <= width);
        RC_ASSERT(line.cut_start(width, ascii_glyphs).width() <= width);
        std::string rejoined;
        for (const auto& wrapped : line.wrap(width, 2)) {
            RC_ASSERT(wrapped.width() <= width);
            rejoined += wrapped.text();
        }
        const auto whole = line.text();
        RC_ASSERT(join(split_words(rejoined), "") == join(split_words(whole), ""));
    }));
}

TEST(Line, PrintsWhatTheDestinationCanShow) {
    const Line line("é", {Ink::error, true});
    EXPECT_EQ(printed(line, {}), "é\n");
    EXPECT_EQ(printed(line, {.width = 80}), "\\u00e9\n");
    EXPECT_EQ(printed(line, {true, true, 80}), "\x1b[1;38;5;197mé\x1b[0m\n");
    EXPECT_EQ(printed(line, {true, true, 80, 8}), "\x1b[1;31mé\x1b[0m\n");
}

TEST(Phrases, LongLabelsKeepBothEnds) {
    RankSet even;
    for (int rank = 0; rank < 10000; rank += 2) even.insert(rank);
    EXPECT_EQ(rank_label(even, 12, unicode_glyphs), "0,2,4,…,9998");
    EXPECT_EQ(rank_label(even, unlimited, unicode_glyphs), even.to_string());
    EXPECT_EQ(rank_label(*RankSet::parse("0-36,38-63"), 10, unicode_glyphs), "0-36,38-63");
}

TEST(Phrases, ALongCommandKeepsItsScriptInSight) {
    const auto* command = "/env/bin/python /job/train.py -n 2";
    EXPECT_EQ(command_label(command, 80), command);
    EXPECT_EQ(command_label(command, 30), "python /job/train.py -n 2");
    EXPECT_EQ(command_label(command, 20), "python train.py -n 2");
}

TEST(Phrases, Quantities) {
    EXPECT_EQ(duration_text(59s), "59s");
    EXPECT_EQ(duration_text(245s), "4m 05s");
    EXPECT_EQ(duration_text(55h), "2d 7h");
    EXPECT_EQ(bytes_text(0), "0 B");
    EXPECT_EQ(bytes_text(1023U << 20), "1.0 GiB");
    EXPECT_EQ(bytes_text(UINT64_MAX), "16 EiB");
    EXPECT_EQ(amount(10000, "rank"), "10,000 ranks");
}

}  // namespace
}  // namespace ranktop
