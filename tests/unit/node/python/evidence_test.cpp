#include "node/python/evidence.hpp"

#include <gtest/gtest.h>

#include "node/fake_memory.hpp"

namespace ranktop::python {
namespace {

using target::Address;

/// Readings of consecutive words.
struct Words {
    FakeMemory source;
    std::vector<std::uint64_t> found;
    std::function<void(std::size_t)> after_reading = [](std::size_t) {};

    static Address address(std::size_t index) { return FakeMemory::base + index * sizeof(Address); }

    std::vector<std::size_t> read(std::size_t count) {
        found.resize(count);
        target::PageCache memory(source);
        return read_steadily(memory, count, [&](target::PageCache& pages, std::size_t index) {
            found[index] = pages.pointer(address(index));
            after_reading(index);
            return Evidence{{address(index), found[index]}};
        });
    }
};

TEST(Evidence, ReadingsAtRestAreCheckedTogether) {
    Words words;
    EXPECT_TRUE(words.read(500).empty());
    EXPECT_LE(words.source.calls, 5);
}

TEST(Evidence, AWordThatChangedOnceIsReadAgain) {
    Words words;
    words.after_reading = [&](std::size_t) { words.source.put(Words::address(7), 42); };
    EXPECT_TRUE(words.read(100).empty());
    EXPECT_EQ(words.found[7], 42U);
}

TEST(Evidence, OnlyTheWordThatKeepsChangingIsGivenUp) {
    Words words;
    words.after_reading = [&](std::size_t) { words.source.put(Words::address(7), words.found[7] + 1); };
    EXPECT_EQ(words.read(100), std::vector<std::size_t>{7});
}

TEST(Evidence, RepeatsAreBoundedWhenEverythingChanges) {
    Words words;
    int readings = 0;
    words.after_reading = [&](std::size_t index) { words.source.put(Words::address(index), ++readings); };
    EXPECT_EQ(words.read(500).size(), 500U);
    EXPECT_LT(readings, 600);
}

}  // namespace
}  // namespace ranktop::python
