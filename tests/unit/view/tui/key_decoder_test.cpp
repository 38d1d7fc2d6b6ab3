#include "view/tui/terminal/key_decoder.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace ranktop::tui {
namespace {

using Keys = std::vector<Key>;

Keys decode(std::string_view bytes, std::size_t batch = 4096) {
    KeyDecoder decoder;
    Keys found;
    for (std::size_t at = 0; at < bytes.size(); at += batch) {
        decoder.feed(bytes.substr(at, batch));
        while (const auto key = decoder.next()) found.push_back(*key);
    }
    if (const auto key = decoder.give_up()) found.push_back(*key);
    return found;
}

TEST(KeyDecoder, KnowsEachTerminalsSpelling) {
    EXPECT_EQ(decode("\x1b[A\x1bOA\x1b[1;5A"), Keys(3, {keys::up}));
    EXPECT_EQ(decode("\x1b[H\x1b[1~\x1b[7~"), Keys(3, {keys::home}));
    EXPECT_EQ(decode("é\n\x1b[6~"), (Keys{{U'é'}, {keys::enter}, {keys::page_down}}));
}

TEST(KeyDecoder, ReadsBothKindsOfMouseReport) {
    EXPECT_EQ(decode("\x1b[<0;300;7M\x1b[<0;300;7m"), (Keys{{keys::click, 299, 6}}));
    EXPECT_EQ(decode("\x1b[Ma!\""), (Keys{{keys::wheel_down, 0, 1}}));
}

TEST(KeyDecoder, TellsEscapeFromASequence) {
    EXPECT_EQ(decode("\x1b"), Keys{{keys::escape}});
    EXPECT_EQ(decode("\x1bq"), (Keys{{keys::escape}, {U'q'}}));
    EXPECT_EQ(decode("\x1b[99~\xffq"), Keys{{U'q'}});
}

TEST(KeyDecoder, HowBytesArriveDoesNotMatter) {
    EXPECT_TRUE(rc::check([] {
        const auto byte = rc::gen::elementOf(std::string("\x1b\x1b[[O<;0164MA~q\xc3\xa9\xff"));
        const auto bytes = *rc::gen::container<std::string>(byte);
        RC_ASSERT(decode(bytes, 1) == decode(bytes));
    }));
}

}  // namespace
}  // namespace ranktop::tui
