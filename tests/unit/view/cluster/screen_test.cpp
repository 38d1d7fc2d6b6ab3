#include "view/cluster/screen.hpp"

#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "view/cluster/words.hpp"

namespace ranktop::cluster {
namespace {

int below(int end) {
    return *rc::gen::resize(100, rc::gen::inRange(0, end));
}

/// Its nodes and jobs need not agree, as when a job starts between two questions to Slurm.
Cluster any_cluster() {
    const auto any_gres = [] {
        return Gres{below(4) == 0 ? Gres::Kind::shard : Gres::Kind::gpu,
                    *rc::gen::element<std::string>("", "a", "b"), below(5),
                    below(2) == 0 ? std::vector<int>() : std::vector{below(9)}};
    };
    Cluster cluster{.taken = 1000, .lists_jobs = true};
    for (int count = below(20); count > 0; --count) {
        cluster.nodes.push_back({.name = "n" + std::to_string(count),
                                 .state = *rc::gen::element<std::string>("MIXED", "IDLE+DRAIN", "NEW"),
                                 .cpus = below(9),
                                 .cpus_used = below(9),
                                 .memory = below(9),
                                 .memory_used = below(9),
                                 .gres = {any_gres(), any_gres()},
                                 .gres_used = std::vector{any_gres(), any_gres()}});
    }
    for (int count = below(20); count > 0; --count) {
        const auto nodes = "n" + std::to_string(below(6));
        cluster.jobs.push_back({.id = "7_" + std::to_string(count),
                                .array_id = static_cast<std::uint32_t>(below(2) * 7),
                                .name = "名前\x1b",
                                .user = "u" + std::to_string(below(12)),
                                .phase = static_cast<Phase>(below(5)),
                                .nodes = nodes,
                                .gpus = below(4)});
        if (below(2) == 0) cluster.jobs.back().shares = {{.nodes = nodes, .gres = {any_gres()}}};
    }
    return cluster;
}

TEST(Occupancy, TheNodeHasTheLastWordOnHowManyGpusAreHeld) {
    EXPECT_TRUE(rc::check([] {
        const auto cluster = any_cluster();
        for (const auto& use : occupancy_of(cluster, {})) {
            const int total = total_of(use.node->gres, Gres::Kind::gpu);
            RC_ASSERT(std::ssize(use.gpus) == total);
            RC_ASSERT(use.count(Slot::Use::held) ==
                      std::min(total, total_of(*use.node->gres_used, Gres::Kind::gpu)));
        }
    }));
}

TEST(ClusterScreen, FillsAnySizeExactlyAfterAnyKeys) {
    EXPECT_TRUE(rc::check([](bool unicode) {
        const Settings settings{.viewer = {"u1"}};
        Screen screen(settings, unicode);
        for (int step = 0; step < 24; ++step) {
            if (step % 14 == 2) screen.show({.cluster = std::make_shared<const Cluster>(any_cluster())});
            constexpr std::u32string_view letters = U"jjkkadm/efFSoOcptzbgin\t\tvur\r\r\x1b\x1b D?";
            const char32_t code = below(3) == 0 ? tui::keys::up + below(12) : letters[below(letters.size())];
            screen.press({code, below(100), below(30)});
            const tui::Size size{1 + below(200), 1 + below(40)};
            const auto grid = screen.draw(size, 2000);
            RC_ASSERT(std::ssize(grid) == size.height);
            RC_ASSERT(
                std::ranges::all_of(grid, [&](const Line& line) { return line.width() == size.width; }));
        }
    }));
}

TEST(Scene, TheViewerAndTheLargestUsersHaveColoursOfTheirOwn) {
    Cluster cluster;
    for (int gpus = 1; gpus <= 12; ++gpus)
        cluster.jobs.push_back({.user = std::to_string(gpus), .phase = Phase::running, .gpus = gpus});
    const Settings settings{.viewer = {"1"}};
    const Scene scene(std::make_shared<const Cluster>(cluster), settings);
    std::set<Ink> inks;
    for (const auto& job : cluster.jobs) {
        inks.insert(scene.style_of(job).ink);
        EXPECT_EQ(scene.style_of(job).bold, job.gpus == 1);
        EXPECT_EQ(scene.style_of(job).ink == Ink::plain, job.gpus >= 2 && job.gpus <= 4);
    }
    EXPECT_EQ(inks.size(), 10U);
}

TEST(Reasons, AJobWithAPlannedStartHasBeenLookedAt) {
    EXPECT_EQ(plain_reason({.phase = Phase::pending}), "not yet looked at by the scheduler");
    EXPECT_EQ(plain_reason({.phase = Phase::pending, .start = 1'800'000'000}), "waits for its planned start");
}

TEST(Reasons, LimitsAreSpeltOutFromTheirParts) {
    const auto plain = [](const char* code) {
        return plain_reason({.phase = Phase::pending, .reason = code});
    };
    EXPECT_EQ(plain("AssocGrpGRESRunMinutes"), "the account is at its limit on GPUs over time");
    EXPECT_EQ(plain("QOSMaxCpuPerNode"), "over the QOS's limit on CPUs per node");
    EXPECT_EQ(plain("MaxNodePerAccount"), "the account is at the QOS's limit on nodes");
    EXPECT_EQ(plain("ReqNodeNotAvail, Reserved for maintenance"), "would not end before the maintenance");
    EXPECT_EQ(plain("MpiPortsBusy"), "MpiPortsBusy");
}

}  // namespace
}  // namespace ranktop::cluster
