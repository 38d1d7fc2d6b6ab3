#include "node/python/layout.hpp"

#include <gtest/gtest.h>

#include "node/fake_memory.hpp"

namespace ranktop::python {
namespace {

TEST(Layout, EveryPatchReleaseOfAKnownVersionHasOne) {
    for (std::uint32_t minor = 6; minor <= 15; ++minor) {
        for (const std::uint32_t patch : {0, 99}) {
            const std::uint32_t hex = 3 << 24 | minor << 16 | patch << 8 | 0xf0;
            EXPECT_EQ(layout_for({.hex = hex}).value().minor(), static_cast<int>(minor));
            EXPECT_EQ(layout_for({.hex = hex, .free_threaded = true}).has_value(), minor >= 13);
        }
    }
}

TEST(Layout, AnUnknownVersionIsNamed) {
    const auto layout = layout_for({.hex = 0x036300c2, .free_threaded = true});
    ASSERT_FALSE(layout);
    EXPECT_TRUE(
        layout.error().cause.starts_with("runs Python 3.99.0rc2t, and this ranktop reads only 3.6 to"));
}

TEST(Layout, PublishedOffsetsWinUnlessAbsurd) {
    FakeMemory source;
    const auto publish = [&](std::uint64_t offset) {
        for (Address at = 0; at < 1024; at += sizeof offset) source.put(FakeMemory::base + at, offset);
        target::PageCache memory(source);
        return published_layout({.hex = 0x030d05f0}, memory, FakeMemory::base);
    };
    EXPECT_EQ(publish(4242).value().interpreter_threads, 4242);
    EXPECT_FALSE(publish(~std::uint64_t{0}));
}

}  // namespace
}  // namespace ranktop::python
