// What no real job here can show: GPUs, libraries that we lack, ranks that cannot be read, and size.
#include "analysis/judge.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/made_up_jobs.hpp"
#include "analysis/stall_watch.hpp"
#include "model/comm.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;
using Kind = Verdict::Kind;
using Series = std::vector<std::shared_ptr<const Snapshot>>;
using testing::HasSubstr;

constexpr auto in_cuda = "main step cudaDeviceSynchronize@/usr/lib/libcudart.so";
constexpr auto in_barrier = "main PMPI_Barrier@/usr/lib/libmpi.so.40";
constexpr auto in_allreduce = "main step PMPI_Allreduce@/usr/lib/libmpi.so.40";

Series series(const std::function<Snapshot(int)>& look_at, int count = 31, Duration step = 100ms) {
    Series looks;
    for (int i = 0; i < count; ++i) {
        auto snapshot = look_at(i);
        snapshot.taken_at += i * step;
        looks.push_back(std::make_shared<const Snapshot>(std::move(snapshot)));
    }
    return looks;
}

Verdict judge_still(const Snapshot& snapshot) {
    return judge(series([&](int) { return snapshot; }));
}

Process blocked(std::string_view stack, Wait wait) {
    auto process = made_up::process(stack);
    process.threads.front().wait = std::move(wait);
    return process;
}

Snapshot waiting_for(int culprit, int size, const Process& process) {
    return made_up::job(size,
                        [&](int rank) { return rank == culprit ? process : made_up::process(in_barrier); });
}

std::shared_ptr<const Comm> recorder(std::uint64_t finished, std::optional<Collective> open, int size = 3) {
    ProcessGroup group{.name = "0",
                       .members = {{0, size - 1}},
                       .started = open ? open->number : finished,
                       .finished = finished};
    if (open) group.open = {*open};
    return std::make_shared<const Comm>(Comm{.groups = {group}});
}

/// Three ranks wait for their GPUs, and those but the last have collective 8 open.
Snapshot gpu_job(std::optional<Collective> last_ranks, Gpu last_gpu) {
    auto snapshot = made_up::job({in_cuda, in_cuda, in_cuda});
    for (auto& rank : snapshot.ranks) rank.comm = recorder(7, Collective{8, "all_reduce", "float32[4]"});
    snapshot.ranks[2].comm = recorder(7, std::move(last_ranks));
    last_gpu.id = last_gpu.label = "2";
    snapshot.gpus["n1"] = std::make_shared<const HostGpus>(HostGpus{.gpus = {last_gpu}});
    return snapshot;
}

Verdict judge_with_gpu(const Snapshot& snapshot) {
    return judge(series([&](int look) {
        auto copy = snapshot;
        for (auto& rank : copy.ranks) {
            rank.usage = std::make_shared<const Usage>(
                Usage{.at_ms = 100UL * look, .gpus = {{.gpu = std::to_string(rank.number)}}});
        }
        return copy;
    }));
}

TEST(Judge, ADeviceThatStillFinishesCollectivesIsNoHang) {
    const auto verdict = judge(series([](int look) {
        auto snapshot = made_up::job({in_cuda, in_cuda, in_cuda});
        for (auto& rank : snapshot.ranks)
            rank.comm = recorder(look / 10, Collective{look / 10U + 1, "all_reduce"});
        return snapshot;
    }));
    EXPECT_EQ(verdict.kind, Kind::healthy);
}

TEST(Judge, NamesNoRankWhereAllAreInsideOneCollective) {
    const auto verdict = judge_with_gpu(gpu_job(Collective{8, "all_reduce", "float32[4]"}, {.percent = 100}));
    EXPECT_EQ(verdict.kind, Kind::hung);
    EXPECT_TRUE(verdict.culprits.empty());
    EXPECT_FALSE(verdict.certain);
    EXPECT_THAT(verdict.summary, HasSubstr("no rank can be named"));
    EXPECT_THAT(verdict.evidence.back(), HasSubstr("--window 60"));
}

TEST(Judge, ARankMayWaitForItsOwnLockOnAFile) {
    auto process = blocked("main save", {.kind = Wait::Kind::file_lock, .subject = "/data/lock", .pid = 779});
    process.pid = 777;  // The job adds the rank to it.
    const auto verdict = judge_still(waiting_for(2, 3, process));
    EXPECT_EQ(verdict.culprits.to_string(), "2");
    EXPECT_THAT(verdict.summary, HasSubstr("rank 2 waits for a file's lock that it holds itself"));
}

TEST(Judge, NamesTheRankWhoseTensorHasAnotherSize) {
    const auto verdict = judge_with_gpu(gpu_job(Collective{8, "all_reduce", "float32[9]"}, {}));
    EXPECT_EQ(verdict.culprits.to_string(), "2");
    EXPECT_TRUE(verdict.certain);
    EXPECT_THAT(verdict.summary, HasSubstr("rank 2 has float32[9]"));
}

TEST(Judge, ARankWhoseGpuComputesIsBusyAndOneWhoseGpuIdlesIsStuck) {
    const auto computing = judge_with_gpu(gpu_job(std::nullopt, {.percent = 100}));
    const auto idle = judge_with_gpu(gpu_job(std::nullopt, {.percent = 0}));
    EXPECT_EQ(std::pair(computing.kind, computing.culprits.to_string()),
              std::pair(Kind::busy, std::string("2")));
    EXPECT_EQ(std::pair(idle.kind, idle.culprits.to_string()), std::pair(Kind::hung, std::string("2")));
}

TEST(Judge, BlamesALostGpuButNotAHotOne) {
    const Collective same{8, "all_reduce", "float32[4]"};
    const auto lost =
        judge_with_gpu(gpu_job(same, {.faults = {{GpuFault::Kind::lost, "has fallen off the bus"}}}));
    EXPECT_EQ(lost.cause, "gpu");
    EXPECT_EQ(lost.culprits.to_string(), "2");
    const auto hot =
        judge_with_gpu(gpu_job(same, {.faults = {{GpuFault::Kind::thermal_slowdown, "is hot"}}}));
    EXPECT_TRUE(hot.culprits.empty());
    EXPECT_THAT(hot.evidence, testing::Contains("GPU 2 of n1 is hot (rank 2)"));
}

TEST(Judge, KnowsTheWaitsOfLibrariesByTheirPythonFrames) {
    for (const auto& [file, function] :
         {std::pair{"horovod/torch/mpi_ops.py", "synchronize"},
          {"deepspeed/runtime/zero/partitioned_param_coordinator.py", "fetch_sub_module"},
          {"torch/distributed/fsdp/_fully_shard/_fsdp_param_group.py", "wait_for_unshard"},
          {"jax/experimental/multihost_utils.py", "sync_global_devices"},
          {"jax/_src/api.py", "block_until_ready"}}) {
        const Stack stack({made_up::frame("main", "/job/train.py", 1),
                           made_up::frame(function, std::string("/env/site-packages/") + file, 9)});
        const auto verdict = judge_still(made_up::job(3, [&](int rank) {
            return rank == 1 ? blocked("main ask", {.kind = Wait::Kind::socket_read})
                             : made_up::process(stack);
        }));
        EXPECT_EQ(verdict.culprits.to_string(), "1") << file;
        EXPECT_EQ(verdict.findings.back().role, Finding::Role::waiting) << file;
    }
}

TEST(Judge, DoesNotGuessAboutRanksThatCannotBeRead) {
    const auto verdict = judge_still(waiting_for(1, 3, made_up::unreachable()));
    EXPECT_EQ(verdict.kind, Kind::unknown);
    EXPECT_TRUE(verdict.culprits.empty());
    EXPECT_TRUE(shows_stall(verdict));
    EXPECT_EQ(verdict.next, "check that it is up");
    EXPECT_FALSE(shows_stall(judge_still(made_up::job(2, [](int) { return made_up::unreachable(); }))));
}

TEST(Judge, AMismatchIsNoProofWhileARankIsUnseen) {
    auto snapshot = made_up::job({in_barrier, in_allreduce, in_allreduce});
    EXPECT_TRUE(judge_still(snapshot).certain);
    snapshot.job.size = 4;
    EXPECT_EQ(judge_still(snapshot).kind, Kind::unknown);
}

TEST(Judge, AHostsRepeatedAnswerIsNotStillness) {
    auto snapshot = made_up::job({in_barrier, in_allreduce, in_allreduce});
    snapshot.ranks[0].usage = std::make_shared<const Usage>(Usage{.at_ms = 5});
    EXPECT_EQ(judge_still(snapshot).kind, Kind::unknown);
}

TEST(Judge, ALookWithoutNativeFramesIsNoMove) {
    const auto verdict = judge(series([](int look) {
        auto snapshot = made_up::job(
            {look % 3 == 0 ? "main" : "main solve@/job/libsolver.so:7 PMPI_Mprobe@/usr/lib/libmpi.so.40",
             in_barrier});
        auto process = *snapshot.ranks[0].process;
        if (look % 3 == 0) process.threads.front().gap = "no native frames";
        snapshot.ranks[0].process = std::make_shared<const Process>(std::move(process));
        snapshot.ranks[0].comm =
            std::make_shared<const Comm>(Comm{.pending = {{.peer = 1, .awaited = true}}});
        return snapshot;
    }));
    EXPECT_EQ(verdict.cause, "mismatch");
    EXPECT_THAT(verdict.summary, HasSubstr("MPI_Mprobe"));
}

TEST(Judge, AShortSleepIsNoHang) {
    const auto sleeping = [](double seconds) {
        return judge_still(
            waiting_for(0, 2, blocked("main", {.kind = Wait::Kind::sleep, .seconds_left = seconds})));
    };
    EXPECT_EQ(sleeping(20).kind, Kind::busy);
    EXPECT_THAT(sleeping(20).next, HasSubstr("--window 23"));
    EXPECT_EQ(sleeping(3000).kind, Kind::hung);
}

TEST(Judge, ARankOnAPipeMayOnlyPerhapsBeWaitingForTheOthers) {
    const auto verdict = judge_still(made_up::job(33, [](int rank) {
        return rank == 32 ? blocked("main read", {.kind = Wait::Kind::pipe_read})
                          : blocked("main", {.kind = Wait::Kind::sleep, .seconds_left = 0.3});
    }));
    EXPECT_THAT(verdict.summary, HasSubstr("1 rank is blocked, perhaps waiting for ranks 0-31"));
    EXPECT_THAT(verdict.evidence, testing::Not(testing::Contains(HasSubstr("host may be at fault"))));
}

TEST(Judge, SeesAHangThatBeginsWithinTheWindow) {
    const auto verdict = judge(series([](int look) {
        if (look < 8)
            return made_up::job(
                {look % 2 == 0 ? in_barrier : in_allreduce, look % 2 == 0 ? in_barrier : "main step"});
        return waiting_for(1, 2, blocked("main ask", {.kind = Wait::Kind::stdin_read}));
    }));
    EXPECT_EQ(verdict.cause, "stdin");
    EXPECT_LT(verdict.observed_seconds, 2.3);
}

TEST(Judge, DrawsNoLoopRoundRanksThatWaitForACulprit) {
    constexpr int last = 49;
    auto snapshot = made_up::job(last + 1, [](int rank) {
        return rank == last ? blocked("main ask", {.kind = Wait::Kind::stdin_read})
                            : made_up::process("main PMPI_Recv@/usr/lib/libmpi.so.40");
    });
    for (int rank = 0; rank < last; ++rank)
        snapshot.ranks[rank].comm = std::make_shared<const Comm>(Comm{.pending = {{.peer = rank + 1}}});
    const auto verdict = judge_still(snapshot);
    ASSERT_EQ(verdict.findings.size(), 2U);
    EXPECT_THAT(verdict.findings[1].waits_for, testing::ElementsAre(0));
}

TEST(Judge, BlamesNoHostForAProvedCycle) {
    auto snapshot =
        made_up::job(3, [](int) { return made_up::process("main PMPI_Send@/usr/lib/libmpi.so.40"); });
    for (auto& rank : snapshot.ranks) {
        rank.host = rank.number < 2 ? "a" : "b";
        rank.comm = std::make_shared<const Comm>(
            Comm{.pending = {{.is_send = true, .peer = rank.number == 0 ? 1 : 0, .tag = 1}}});
    }
    const auto verdict = judge_still(snapshot);
    EXPECT_EQ(verdict.culprits.to_string(), "0-1");
    EXPECT_TRUE(verdict.certain);
    EXPECT_THAT(verdict.evidence, testing::Not(testing::Contains(HasSubstr("host"))));
}

TEST(Judge, NamesTheRanksThatAHealthyJobLeavesBehind) {
    const auto verdict = judge(series([](int look) {
        auto snapshot = made_up::job({look % 2 == 0 ? "main read" : "main write", "main stall"});
        snapshot.ranks[0].comm = std::make_shared<const Comm>(Comm{.traffic = look});
        return snapshot;
    }));
    EXPECT_THAT(verdict.summary, HasSubstr("without waiting for rank 1, which showed no progress"));
}

TEST(Judge, FindsALongCycleAndKeepsItsAnswerShort) {
    constexpr int size = 5000;
    auto snapshot =
        made_up::job(size, [](int) { return made_up::process("main PMPI_Recv@/usr/lib/libmpi.so.40"); });
    for (auto& rank : snapshot.ranks) {
        const int peer = rank.number < 4000 ? (rank.number + 1) % 4000 : 0;
        rank.comm = std::make_shared<const Comm>(Comm{.pending = {{.peer = peer, .tag = 1}}});
    }
    const auto verdict = judge(series([&](int) { return snapshot; }, 4, 1s));
    EXPECT_EQ(verdict.culprits.to_string(), "0-3999");
    ASSERT_EQ(verdict.findings.size(), 2U);
    EXPECT_THAT(verdict.findings[0].waits_for, testing::ElementsAre(0));
    EXPECT_THAT(verdict.findings[1].waits_for, testing::ElementsAre(0));
    EXPECT_LT(verdict.summary.size(), 200U);
}

TEST(StallWatch, BelievesAHoleOnlyOnceItHasLasted) {
    const auto told_with = [](const Process& hole, int from, int to) {
        StallWatch watch(60s, 5s);
        const auto look_at = [&](int index) {
            return made_up::job(2, [&](int rank) {
                if (rank == 0) return made_up::process(in_barrier);
                if (index * 5 >= from && index * 5 < to) return hole;
                auto process = made_up::process("main step");
                process.threads.front().variables = {made_up::number(0, "step", index)};
                return process;
            });
        };
        std::vector<long> told;
        for (const auto& look : series(look_at, 60, 5s)) {
            if (watch.add(look)) told.push_back((look->taken_at - look_at(0).taken_at) / 1s);
        }
        return told;
    };
    for (const auto& hole : {made_up::unreachable(), Process{.error = Error{"its process has exited"}}}) {
        EXPECT_THAT(told_with(hole, 100, 155), testing::IsEmpty());
        EXPECT_THAT(told_with(hole, 100, 300), testing::ElementsAre(160));
    }
}

TEST(StallWatch, TellsOnceForEachStallAndOnlyAfterItsTime) {
    const auto is_stalled = [](int second) {
        return (second >= 100 && second < 200) || (second >= 250 && second < 280) || second >= 400;
    };
    StallWatch watch(60s, 5s);
    std::vector<int> told;
    int second = 0;
    for (const auto& look : series(
             [&](int index) {
                 if (is_stalled(index * 5))
                     return waiting_for(1, 2, blocked("main ask", {.kind = Wait::Kind::stdin_read}));
                 return made_up::job(2, [&](int) {
                     auto process = made_up::process(in_allreduce);
                     process.threads.front().variables = {made_up::number(0, "step", index)};
                     return process;
                 });
             },
             100, 5s)) {
        if (watch.add(look)) told.push_back(second);
        second += 5;
    }
    EXPECT_THAT(told, testing::ElementsAre(160, 460));
    EXPECT_EQ(watch.seconds_without_progress(), 95);
    EXPECT_LE(watch.looks().front()->taken_at.time_since_epoch(), 120s);
}

}  // namespace
}  // namespace ranktop
