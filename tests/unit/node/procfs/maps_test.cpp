#include "node/procfs/maps.hpp"

#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace ranktop::procfs {
namespace {

TEST(Maps, ListsOnlyFilesThatHoldRunningCode) {
    const auto programs = parse_mapped_programs(
        "1000-2000 r--p 00000000 08:01 7      /opt/my python (deleted)\n"
        "2000-3000 r-xp 00001000 08:01 7      /opt/my python (deleted)\n"
        "3000-4000 rwxp 00000000 00:00 0 \n"
        "4000-5000 r--p 00000000 08:01 8      /data/libpython3.12.so\n"
        "5000-6000 rwxs 00000000 00:05 9      /dev/nvidia0\n"
        "6000-7000 r-xp 00000000 08:01 10     /lib/old.so\n");
    EXPECT_EQ(programs, (std::vector<MappedFile>{{0x1000, 7, "/opt/my python (deleted)"},
                                                 {0x6000, 10, "/lib/old.so"}}));
}

TEST(Maps, CodeKnowsItsFilesHeaderUnlessItIsGenerated) {
    const auto layout = parse_memory_layout(
        "1000-2000 r--p 00000000 08:01 7 /lib/small.so\n"
        "2000-3000 r-xp 00000000 08:01 7 /lib/small.so\n"
        "3000-4000 rwxp 00000000 00:00 0 \n"
        "5000-6000 rw-p 00000000 00:00 0 [stack]\n"
        "7000-8000 r-xp 00000000 00:00 0 [vdso]\n");
    EXPECT_EQ(layout.code, (std::vector<CodeMapping>{{0x2000, 0x3000, 0, 0x1000, 7, "/lib/small.so"},
                                                     {0x3000, 0x4000, 0, 0, 0, ""},
                                                     {0x7000, 0x8000, 0, 0x7000, 0, "[vdso]"}}));
    EXPECT_EQ(layout.ends, (std::vector<std::uint64_t>{0x4000, 0x6000}));
}

TEST(Maps, GarbageGivesAtMostOneFileALine) {
    EXPECT_TRUE(rc::check([] {
        const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("01 -xp\n")));
        RC_ASSERT(std::ssize(parse_mapped_programs(text)) <= std::ranges::count(text, '\n') + 1);
    }));
}

}  // namespace
}  // namespace ranktop::procfs
