#include "base/text.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/base64.hpp"
#include "base/environment.hpp"
#include "base/shell.hpp"
#include "base/unicode.hpp"

namespace ranktop {
namespace {

using namespace std::string_view_literals;
using Words = std::vector<std::string>;

TEST(Text, NumbersMustFillTheTextAndFit) {
    EXPECT_EQ(parse_number<int>("-12"), -12);
    for (const auto* text : {"", "12x", " 12", "2147483648"})
        EXPECT_EQ(parse_number<int>(text), std::nullopt) << text;
}

TEST(Text, ControlCharactersBecomeVisible) {
    EXPECT_EQ(printable("a\x1b[2J\n\tb"), "a\\x1b[2J\\n b");
    EXPECT_EQ(printable("\xc2\x9b \xff \xc0\xaf"), "\\u009b \\xff \\xc0\\xaf");
    EXPECT_EQ(printable("größe 训练"), "größe 训练");
}

TEST(Text, PrintableTextIsValidAndNeedsNoSecondPass) {
    EXPECT_TRUE(rc::check([](const std::string& text) {
        const auto safe = printable(text);
        RC_ASSERT(printable(safe) == safe);
        for (std::string_view rest = safe; !rest.empty();) RC_ASSERT(take_utf8(rest).value_or(0) >= 0x20U);
    }));
}

TEST(Text, EveryCharacterSurvivesUtf8) {
    for (char32_t character = 0; character <= 0x10ffff; character += 61) {
        std::string text;
        append_utf8(text, character);
        std::string_view rest = text;
        const bool surrogate = character >= 0xd800 && character <= 0xdfff;
        ASSERT_EQ(take_utf8(rest).value_or(0), surrogate ? U'\ufffd' : character);
        ASSERT_TRUE(rest.empty());
    }
}

TEST(Base64, KnownValuesAndRoundTrips) {
    EXPECT_EQ(encode_base64("rank"), "cmFuaw");
    EXPECT_EQ(decode_base64("cmFuaw=="), "rank");
    EXPECT_EQ(decode_base64("cm uaw"), std::nullopt);
    EXPECT_TRUE(rc::check(
        [](const std::string& bytes) { RC_ASSERT(decode_base64(encode_base64(bytes)).value() == bytes); }));
}

TEST(Shell, SplitsAsShDoes) {
    EXPECT_EQ(split_command(R"(a  'b c' "d\"\e" f\ g '' $HOME)").value(),
              (Words{"a", "b c", "d\"\\e", "f g", "", "$HOME"}));
    EXPECT_FALSE(split_command("a 'b"));
    EXPECT_TRUE(rc::check(
        [](const Words& words) { RC_ASSERT(split_command(quote_command(words)).value() == words); }));
}

TEST(Environment, NamesMatchWhole) {
    Environment environment("LOCAL_RANK=1\0RANK_X=2\0RANK=3\0EMPTY=\0junk\0"sv);
    EXPECT_EQ(environment.get("RANK"), "3");
    EXPECT_FALSE(environment.has("EMPTY"));
    environment.set("RANK", "4");
    EXPECT_EQ(environment.entries(), (Words{"LOCAL_RANK=1", "RANK_X=2", "EMPTY=", "RANK=4"}));
}

}  // namespace
}  // namespace ranktop
