#include "launch/host_files.hpp"

#include <sys/mman.h>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/fd.hpp"
#include "model/host_list.hpp"

namespace ranktop::launch {
namespace {

using namespace std::string_view_literals;
using Hosts = std::vector<std::string>;

Result<Hosts> hosts_of_saved(std::string_view bytes) {
    const Fd file(::memfd_create("hostfile", 0));
    RANKTOP_TRY(write_all(file.get(), bytes));
    return read_hostfile("/proc/self/fd/" + std::to_string(file.get()));
}

TEST(Hostfile, EveryDialectReadsAlike) {
    for (const auto text : {"a\nb"sv, "a\na\nb\nb\n"sv, "a slots=4 max_slots=8\nb slots = 4\n"sv,
                            "a:4\nb:4:ib0\n"sv, "a : 4 binding=rr\nb: 2"sv, "a 4 all.q@a UNDEFINED\nb 4\n"sv,
                            "a, b\n"sv, "# hosts\n\n\ta  # first\n b\n\n"sv,
                            "\xef\xbb\xbf"
                            "a\r\nb\r\n"sv,
                            "a\rb\r"sv, "a\xc2\xa0slots=1\nb"sv,
                            "\xff\xfe"
                            "a\0\n\0b\0"sv,
                            "\xfe\xff\0a\0\n\0b"sv, "# caf\xe9\na\nb"sv}) {
        EXPECT_EQ(hosts_of_saved(text).value_or(Hosts{}), (Hosts{"a", "b"})) << text;
    }
    EXPECT_EQ(parse_hostfile("me@a\nn[1-2] slots=2\nfd00::1\n", "f").value(),
              (Hosts{"me@a", "n1", "n2", "fd00::1"}));
}

TEST(Hostfile, ErrorsNameTheLine) {
    for (const auto* line :
         {"a slots=x", "a slots=", "slots=4", "a:many", "a slots 4", "rank 0=a", "`id`", "-oX"}) {
        const auto hosts = parse_hostfile(std::string("ok\r\n\r\n") + line, "f");
        ASSERT_FALSE(hosts) << line;
        EXPECT_TRUE(hosts.error().cause.starts_with("f, line 3: ")) << hosts.error().cause;
    }
}

TEST(Hostfile, RangesCannotMultiplyWithoutLimit) {
    std::string text;
    for (int i = 0; i < 10'000; ++i) text += "n[1-100000]\n";
    EXPECT_TRUE(parse_hostfile(text, "f").error().cause.starts_with("f, line 3: more than"));
    // Each line names one host, 100,000 times over.
    EXPECT_TRUE(
        parse_hostfile("n:[1-100000]\nn:[1-100000]\nn:[1-100000]", "f").error().cause.contains("more than"));
    EXPECT_EQ(parse_hostfile("n[1-9999999999]", "f").error().remedy, "name only the job's hosts");
}

TEST(Rankfile, ReadsOpenMpisForms) {
    const auto ranks =
        parse_rankfile("rank 2=+n1 slot=1:0-2\n# c\nrank 0 = a slot = 0,1\r\nrank\t1=me@b\n", "f");
    EXPECT_EQ(ranks.value(), (std::vector<RankHost>{{0, "a"}, {1, "me@b"}, {2, ""}}));
}

TEST(Rankfile, ErrorsNameTheLine) {
    for (const auto* line : {"a slots=4", "rank", "rank 1", "rank -1=a", "rank 1=", "rank 1=a b", "rank 0=b",
                             "rank 99999999=a"}) {
        const auto ranks = parse_rankfile(std::string("rank 0=a slot=0\n") + line, "f");
        ASSERT_FALSE(ranks) << line;
        EXPECT_TRUE(ranks.error().cause.starts_with("f, line 2: ")) << ranks.error().cause;
    }
}

TEST(HostFiles, NoTextGivesAnUnsafeName) {
    EXPECT_TRUE(rc::check([] {
        const auto pieces = *rc::gen::resize(8, rc::gen::container<Hosts>(rc::gen::element<std::string>(
                                                    "rank ", "0", "=", "a", "b", " ", "\n", ":", "[", "]",
                                                    "-", ",", "slots=", "@", ";", "#")));
        std::string text;
        for (const auto& piece : pieces) text += piece;
        for (const auto& host : parse_hostfile(text, "f").value_or(Hosts{})) RC_ASSERT(is_host_name(host));
        for (const auto& rank : parse_rankfile(text, "f").value_or(std::vector<RankHost>{}))
            RC_ASSERT(is_host_name(rank.host));
    }));
}

TEST(HostOption, WhatIsLeftWithoutTheCountMustBeAHost) {
    EXPECT_EQ(parse_host_option("me@a:1").value(), std::vector<std::string>{"me@a"});
    EXPECT_FALSE(parse_host_option("a:0,me@:1"));
    EXPECT_FALSE(parse_host_option(":1"));
}

}  // namespace
}  // namespace ranktop::launch
