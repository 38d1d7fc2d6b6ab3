#include "fleet/catalog.hpp"

#include <gtest/gtest.h>

#include "fleet/agent_image.hpp"

namespace ranktop::fleet {
namespace {

using Names = std::vector<std::string>;

class Catalog : public testing::Test {
protected:
    static Sighting ranks(const char* launcher, Names keys, std::initializer_list<int> numbers, int size) {
        Sighting sighting{.keys = std::move(keys),
                          .launcher = launcher,
                          .size = size,
                          .local_size = static_cast<int>(numbers.size())};
        for (const int number : numbers) sighting.ranks.push_back({number, 100 + number});
        return sighting;
    }

    const Host login{.name = "login"};
    const Host a{.name = "a"};
    const Host b{.name = "b"};
};

TEST_F(Catalog, ALauncherJoinsRanksThatKnowItByDifferentNames) {
    const auto jobs = catalog_jobs({{&a, ranks("hydra", {"@10.0.0.1:5"}, {0}, 2)},
                                    {&b, ranks("hydra", {"@login:5"}, {1}, 2)},
                                    {&login, ranks("hydra", {"process", "@login:5", "@10.0.0.1:5"}, {}, 2)}});
    ASSERT_EQ(jobs.size(), 1U);
    EXPECT_TRUE(jobs[0].is_located());
    EXPECT_EQ(jobs[0].summary().hosts, (Names{"a", "b"}));
}

TEST_F(Catalog, RunsThatShareAKeyAndARankAreTwoJobsWithTwoIds) {
    const auto jobs =
        catalog_jobs({{&a, ranks("pmi", {"k"}, {0, 1}, 2)}, {&b, ranks("pmi", {"k"}, {0, 1}, 2)}});
    ASSERT_EQ(jobs.size(), 2U);
    EXPECT_NE(jobs[0].summary().id, jobs[1].summary().id);
}

TEST_F(Catalog, OfTwoThatCouldJoinARunTheOneThatStartedWithItDoes) {
    auto first = ranks("env", {"k"}, {0}, 2);
    auto leftover = ranks("env", {"k"}, {1}, 2);
    auto second = leftover;
    first.started = 1000;
    second.started = 1003;
    const auto jobs = catalog_jobs({{&login, leftover}, {&a, first}, {&b, second}});
    ASSERT_EQ(jobs.size(), 2U);
    EXPECT_EQ(jobs[0].summary().hosts, (Names{"a", "b"}));
    EXPECT_TRUE(std::ranges::equal(jobs[1].of_other_runs, jobs[0].processes()));
}

TEST_F(Catalog, RanksThatWereNumberedByCountingGoByTheFullestHost) {
    auto whole = ranks("lightning", {"k"}, {0, 1, 2, 3}, 8);
    auto halved = ranks("lightning", {"k"}, {2, 3}, 8);
    whole.numbered_by_count = halved.numbered_by_count = true;
    const auto jobs = catalog_jobs({{&a, whole}, {&b, halved}});
    ASSERT_EQ(jobs.size(), 1U);
    EXPECT_EQ(jobs[0].ranks.to_string(), "0-5");
}

TEST_F(Catalog, AnOuterLauncherStandsForTheInnerJob) {
    auto inner = ranks("torchrun", {"store"}, {0, 1}, 2);
    inner.outer_keys = {"mpirun"};
    const auto jobs = catalog_jobs({{&login, ranks("openmpi", {"mpirun"}, {}, 1)}, {&a, inner}});
    ASSERT_EQ(jobs.size(), 1U);
    EXPECT_EQ(jobs[0].summary().launcher, "torchrun");
    EXPECT_EQ(jobs[0].size(), 2);
}

TEST_F(Catalog, ALauncherThatRanksDoNotNameJoinsThemOnlyIfThereIsNoDoubt) {
    std::vector<FoundJob::Part> seen{{&login, ranks("mpirun", {"process"}, {}, 1)},
                                     {&a, ranks("pals", {"1"}, {0}, 1)}};
    EXPECT_EQ(catalog_jobs(seen).size(), 1U);
    seen.push_back({&b, ranks("pals", {"2"}, {0}, 1)});
    EXPECT_EQ(catalog_jobs(seen).size(), 3U);
}

TEST_F(Catalog, ABatchScriptsProgramCountsOnlyWhereItsAllocationHasNoOtherJob) {
    auto script = ranks("sbatch", {"5"}, {0}, 1);
    script.weak = true;
    script.allocation = "5";
    auto step = ranks("srun", {"6.0"}, {0}, 1);
    step.allocation = "6";
    EXPECT_EQ(catalog_jobs({{&a, script}, {&b, step}}).size(), 2U);
    step.allocation = "5";
    EXPECT_EQ(catalog_jobs({{&a, script}, {&b, step}}).size(), 1U);
}

TEST(Checksum, IsThatOfCksum) {
    EXPECT_EQ(posix_checksum(""), 4294967295U);
    EXPECT_EQ(posix_checksum("123456789"), 930766865U);
}

}  // namespace
}  // namespace ranktop::fleet
