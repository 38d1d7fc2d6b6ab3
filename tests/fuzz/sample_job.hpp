#pragma once

#include "analysis/made_up_jobs.hpp"
#include "model/comm.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"

namespace ranktop::fuzz {

/// What holds up the last rank of a sample job.
enum class Trouble { everything, lock, message, collective };

inline Process sample_process(int rank, int step, Trouble trouble) {
    const bool is_stuck = rank == 2 && trouble == Trouble::lock;
    auto process =
        made_up::process(is_stuck ? "main load" : "main _wait PMPI_Recv@/lib/libmpi.so 1a2b@/lib/libc.so.6");
    auto& thread = process.threads.front();
    thread.digest = 7;
    if (is_stuck) thread.wait = Wait{Wait::Kind::file_lock, "/data/lock", 100, 1.5, 0.25};
    if (trouble != Trouble::everything) return process;
    thread.variables = {made_up::number(1, "step", step * rank), {0, Scope::module, "net", "Net", "<Net>"}};
    process.tasks = {{"Task-1", made_up::stack("fetch"), "torn"}};
    process.raised = Raised{"KeyError", "3", made_up::stack("main"), true};
    process.children = {made_up::process("worker"), made_up::unreachable()};
    return process;
}

inline Comm sample_comm(int rank, Trouble trouble) {
    const PendingMessage message{false, (rank + 1) % 3, false, 5, "", "MPI_COMM_WORLD", {{0, 2}}, 64, true};
    const Collective collective{41, rank == 2 ? "broadcast" : "all_reduce", "float32[4]", 0};
    Comm comm{.traffic = 9};
    if (trouble == Trouble::message) comm.pending = comm.unmatched = {message};
    if (trouble == Trouble::collective)
        comm.groups = {{"0", "default_pg", {{0, 2}}, 41, 40, {collective}, {}, "gloo"}};
    return comm;
}

/// Three ranks, at the second `step` of a job.
inline Snapshot sample_job(int step, Trouble trouble) {
    auto snapshot = made_up::job(3, [&](int rank) { return sample_process(rank, step, trouble); });
    const auto ms = static_cast<std::uint64_t>(step) * 1000;
    snapshot.taken_at = WallClock::time_point(std::chrono::seconds(1'800'000'000 + step));
    snapshot.extras.evidence = snapshot.extras.usage = true;
    snapshot.extras.locals = snapshot.extras.tasks = trouble == Trouble::everything;
    snapshot.sources = std::make_shared<SourceLines>(SourceLines{
        {{"/job/train.py", 4}, {"advance()", false, {"if rank == 0:"}, {"while True:", "advance()"}}}});
    snapshot.gpus["n1"] = std::make_shared<HostGpus>(
        HostGpus{{{"GPU-1", "0", "H100", 12.5, 100, 800, {{GpuFault::Kind::xid, "has Xid 79"}}}}});
    for (auto& rank : snapshot.ranks) {
        const ProcessUsage counters{100 + rank.number, ms / 2, 1, 2, 3, 4, 5, 6, {{100, ms, 1}}};
        rank.still_for = std::chrono::seconds(step);
        rank.usage =
            std::make_shared<Usage>(Usage{ms, ms / 2, 900, 800, 1, 2, 3, {{"GPU-1", 50, 64}}, {counters}});
        rank.comm = std::make_shared<Comm>(sample_comm(rank.number, trouble));
    }
    return snapshot;
}

}  // namespace ranktop::fuzz
