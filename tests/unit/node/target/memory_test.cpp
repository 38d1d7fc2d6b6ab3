#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/fake_memory.hpp"
#include "node/target/page_cache.hpp"
#include "node/target/refusal.hpp"
#include "node/target/witness.hpp"

namespace ranktop::target {
namespace {

constexpr Address base = FakeMemory::base;

TEST(PageCache, ReadsWhatTheMemoryHolds) {
    FakeMemory memory;
    memory.scramble(1, 5000);
    EXPECT_TRUE(rc::check([&](std::uint16_t offset, std::uint16_t length) {
        const Address address = base - 100 + offset % 17000;
        std::string direct(1 + length % 9000, '\0');
        const Transfer transfer{address, std::as_writable_bytes(std::span(direct))};
        const bool readable = memory.read(std::span(&transfer, 1)) == 1;
        const auto cached = PageCache(memory).bytes(address, direct.size());
        RC_ASSERT(cached.has_value() == readable);
        RC_ASSERT(cached.value_or(direct) == direct);
    }));
}

TEST(PageCache, PrefetchesTheLastWalkInOneCall) {
    FakeMemory memory;
    memory.put<Address>(base + 9000, 7);
    PageCache first(memory);
    first.pointer(base);
    first.pointer(base + 9000);
    memory.calls = 0;

    PageCache second(memory);
    second.prefetch(first.used_pages());
    EXPECT_EQ(second.pointer(base + 9000), 7U);
    EXPECT_EQ(memory.calls, 1);
    EXPECT_EQ(second.used_pages(), std::vector<Address>{base + 8192});
}

TEST(PageCache, PrefetchesPastAPageThatIsGone) {
    FakeMemory memory;
    PageCache cache(memory);
    cache.prefetch(std::array{base * 2, base});
    EXPECT_FALSE(cache.get<char>(base * 2));
    EXPECT_TRUE(cache.get<char>(base));
}

TEST(Witness, EveryWordMustHold) {
    FakeMemory memory;
    memory.put<Address>(base + 8, 0x500000004);
    const Witness word{.address = base + 8, .value = 0x500000004};
    const Witness half{.address = base + 8, .value = 4, .size = 4};
    EXPECT_TRUE(hold_steady(memory, {{.address = base + 9000, .value = 1, .equal = false}, word, half}, 3));
    EXPECT_EQ(memory.calls, 3);
    EXPECT_FALSE(hold_steady(memory, {word, {.address = base + 9000, .value = 1}}, 1));
    EXPECT_FALSE(hold_steady(memory, {word, {.address = base + 9000, .equal = false}}, 1));
    EXPECT_FALSE(hold_steady(memory, {word, {.address = base * 2}}, 1));
}

TEST(Refusal, NamesTheObstacle) {
    const auto says = [](const AccessFacts& facts, std::string_view words) {
        return explain_refusal(facts).text().contains(words);
    };
    EXPECT_TRUE(says({.our_user = 5, .its_user = 6, .ptrace_scope = 1}, "another user (uid 6)"));
    EXPECT_TRUE(says({.our_user = 5, .its_user = 5, .dumpable = false, .ptrace_scope = 1}, "not dumpable"));
    EXPECT_TRUE(says({.our_user = 5, .its_user = 5, .ptrace_scope = 1}, "sysctl kernel.yama.ptrace_scope=0"));
    EXPECT_TRUE(says({.our_user = 5, .its_user = 5, .ptrace_scope = 2}, "only root"));
    EXPECT_TRUE(says({.ptrace_scope = 3}, "reboot"));
    EXPECT_TRUE(says({.its_user = 5, .ptrace_scope = 1}, "CAP_SYS_PTRACE"));
}

}  // namespace
}  // namespace ranktop::target
