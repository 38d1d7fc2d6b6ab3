#include <set>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "model/host_list.hpp"
#include "model/rank_set.hpp"

namespace ranktop {
namespace {

using Hosts = std::vector<std::string>;

TEST(RankSet, ReadsAndWritesRanges) {
    EXPECT_EQ(RankSet::parse("38-63, 5,0 - 36").value().to_string(), "0-36,38-63");
    for (const auto* text : {"", "1,", "-1", "3-1", "1-2-3", "a", "0-99999999"})
        EXPECT_FALSE(RankSet::parse(text)) << text;
}

TEST(RankSet, BehavesLikeASet) {
    EXPECT_TRUE(rc::check([] {
        const auto ranks = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 40)));
        RankSet set;
        for (const int rank : ranks) set.insert(rank);
        const std::set<int> model(ranks.begin(), ranks.end());
        RC_ASSERT(set.size() == model.size());
        for (int rank = -1; rank <= 40; ++rank) RC_ASSERT(set.contains(rank) == model.contains(rank));
        RC_ASSERT(RankSet::parse(set.to_string()).value() == set);
    }));
}

TEST(HostList, ExpandsAsSlurmDoes) {
    EXPECT_EQ(expand_hosts("n[08-11]").value(), (Hosts{"n08", "n09", "n10", "n11"}));
    EXPECT_EQ(expand_hosts("n[001-2] n[1-002]").value(), (Hosts{"n001", "n002", "n1", "n2"}));
    EXPECT_EQ(expand_hosts("nodeA,nodeB[003,001],nodeA").value(),
              (Hosts{"nodeA", "nodeB003", "nodeB001", "nodeA"}));
    EXPECT_EQ(expand_hosts("r[0-1]_b[0-1]-ib").value(),
              (Hosts{"r0_b0-ib", "r0_b1-ib", "r1_b0-ib", "r1_b1-ib"}));
}

TEST(HostList, RefusesWhatIsMalformedHugeOrNoHost) {
    for (const auto* list :
         {"n[3-1]", "n[]", "n[a-c]", "n[1-2", "n1]", "n[1-9999999999]", "a[1-9999]b[1-9999]",
          "n[0-18446744073709551615]", "-oProxyCommand", "a;b", "me@-x"}) {
        EXPECT_FALSE(expand_hosts(list)) << list;
    }
}

TEST(HostList, CompressingLosesNothing) {
    EXPECT_EQ(compress_hosts(Hosts{"login", "n08", "n09", "n10", "n12", "10.0.0.1", "10.0.0.2"}),
              "login,n[08-10,12],10.0.0.1,10.0.0.2");
    EXPECT_TRUE(rc::check([] {
        const auto digits =
            rc::gen::resize(3, rc::gen::container<std::string>(rc::gen::element('0', '1', '9')));
        const auto host =
            rc::gen::apply([](const char* prefix, const std::string& number) { return prefix + number; },
                           rc::gen::element<const char*>("n", "gpu-"), digits);
        const auto hosts = *rc::gen::container<Hosts>(host);
        RC_ASSERT(expand_hosts(compress_hosts(hosts)).value() == hosts);
    }));
}

TEST(HostList, SpellingsOfOneHostAgree) {
    EXPECT_EQ(short_host_name("me@Node01.cluster.example"), "node01");
    EXPECT_EQ(short_host_name("10.0.0.1"), "10.0.0.1");
}

}  // namespace
}  // namespace ranktop
