#include "dist/check/links.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <gtest/gtest.h>

#include "dist/check/inquest.hpp"

namespace ranktop::dist {
namespace {

/// The faults of hosts a, b, c..., given each link's bandwidth. With 0 it is silent.
Hosts faults_of(int count, const std::function<double(int, int)>& bandwidth) {
    Hosts hosts;
    for (int host = 0; host < count; ++host) hosts.emplace_back(1, static_cast<char>('a' + host));
    std::vector<HostLink> links;
    for (const auto& round : plan_rounds(count)) {
        for (const auto& [first, second] : round) {
            const double rate = bandwidth(first, second);
            links.push_back(rate > 0 ? HostLink{first, second, 2e-6, rate} : HostLink{first, second});
        }
    }
    judge_links(links, {});
    Hosts summaries;
    for (const auto& fault : link_faults(links, hosts))
        summaries.push_back(fault.summary.substr(0, fault.summary.find(':')));
    return summaries;
}

TEST(Rounds, GiveEachHostSeveralPartnersAndOneAtATime) {
    for (int count = 1; count <= 70; ++count) {
        std::set<std::pair<int, int>> pairs;
        std::vector<int> partners(count);
        for (const auto& round : plan_rounds(count)) {
            std::set<int> busy;
            for (const auto& [first, second] : round) {
                ASSERT_TRUE(first < second && pairs.emplace(first, second).second) << count;
                ASSERT_TRUE(busy.insert(first).second && busy.insert(second).second) << count;
                ++partners.at(first);
                ++partners.at(second);
            }
        }
        EXPECT_GE(std::ranges::min(partners), count <= 8 ? count - 1 : 6) << count;
        EXPECT_LE(std::ranges::max(partners), 7) << count;
    }
}

TEST(Links, BlameTheHostThatAllBadOnesShare) {
    for (const int count : {3, 4, 9, 26}) {
        EXPECT_EQ(faults_of(count, [](int a, int b) { return a == 1 || b == 1 ? 1e9 : 12e9; }),
                  Hosts{"b is slow"});
        EXPECT_EQ(faults_of(count, [](int a, int) { return a == 0 ? 0 : 12e9; }), Hosts{"a is silent"});
        EXPECT_EQ(faults_of(count, [](int a, int) { return a % 2 == 0 ? 6e9 : 12e9; }), Hosts{});
    }
    EXPECT_EQ(faults_of(5, [](int, int b) { return b >= 2 ? 1e9 : 12e9; }),
              (Hosts{"c is slow", "d is slow", "e is slow"}));
}

TEST(Links, AreBlamedThemselvesWhereNoHostStandsOut) {
    EXPECT_EQ(faults_of(4, [](int a, int b) { return a == 0 && b == 2 ? 1e9 : 12e9; }),
              Hosts{"the link between a and c is slow"});
    EXPECT_EQ(faults_of(2, [](int, int) { return 12e6; }), Hosts{"the link between a and b is slow"});
}

TEST(Silence, IsBlamedOnTheSmallerSide) {
    const auto blame = [](Hosts unreachable, const char* unheard) {
        const auto fault = blame_silence({"a",
                                          {"a", "b", "c"},
                                          {"a", "b", "c", "c"},
                                          RankSet::parse(unheard).value_or(RankSet()),
                                          std::move(unreachable)});
        return fault ? fault->hosts.at(0) + ' ' + fault->ranks.to_string() : "nobody";
    };
    EXPECT_EQ(blame({"c"}, ""), "c 2-3");
    EXPECT_EQ(blame({"b", "c"}, ""), "a 0");
    EXPECT_EQ(blame({}, "1-3"), "a 0");
    // A firewall hides all hosts, and is not why one rank is stuck.
    EXPECT_EQ(blame({"b", "c"}, "3"), "c 3");
    EXPECT_EQ(blame({}, ""), "nobody");
}

}  // namespace
}  // namespace ranktop::dist
