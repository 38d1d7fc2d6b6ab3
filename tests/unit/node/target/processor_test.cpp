#include "node/target/processor.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace ranktop::target {
namespace {

#ifdef __x86_64__

using namespace std::string_view_literals;

TEST(Processor, KnowsCallsByTheBytesBeforeAReturnAddress) {
    EXPECT_EQ(call_before("\x90\x90\xe8\xf0\xff\xff\xff", 0x100)->target, 0xf0U);
    for (const auto code : {"\x90\x90\x90\x90\x90\xff\xd0"sv, "\x90\x90\x90\x90\xff\x50\x08"sv,
                            "\x90\xff\x15\x10\x00\x00\x00"sv, "\xff\x94\x24\x10\x01\x00\x00"sv}) {
        ASSERT_TRUE(call_before(code, 0x100));
        EXPECT_FALSE(call_before(code, 0x100)->target);
    }
    EXPECT_FALSE(call_before("\x90\x90\x90\x90\x90\xff\xe0", 0x100));
}

TEST(Processor, MeasuresOnlyFramesOfFixedSize) {
    const auto size_of = [](std::string_view body) { return fixed_locals_size(body, body.size()); };
    EXPECT_EQ(size_of("\x53\x48\x83\xec\x28\x90\x48\x83\xec\x08"), 0x28U);
    EXPECT_EQ(size_of("\x48\x81\xec\x00\x10\x00\x00\x48\x83\x0c\x24\x00\x48\x83\xec\x10"sv), 0x1010U);
    EXPECT_EQ(size_of("\x53\x90"), 0U);
    EXPECT_FALSE(size_of("\x48\x83\xec\x28\x48\x29\xc4"));
    EXPECT_FALSE(size_of("\x48\x83\xe4\xe0"));
}

TEST(Processor, AFrameIsNeverLargerThanItsCodeCanSay) {
    EXPECT_TRUE(rc::check([] {
        const auto body =
            *rc::gen::container<std::string>(rc::gen::elementOf(std::string("\x48\x83\x81\xec\x4c\x10")));
        RC_ASSERT(fixed_locals_size(body, body.size()).value_or(0) <= body.size() << 31);
    }));
}

#endif

}  // namespace
}  // namespace ranktop::target
