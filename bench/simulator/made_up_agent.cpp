#include "simulator/made_up_agent.hpp"

#include <fmt/core.h>

#include "model/comm.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"
#include "simulator/stencil.hpp"
#include "wire/probe_codec.hpp"

namespace ranktop::simulator {
namespace {

using namespace std::chrono_literals;
using Course = Plan::Course;
using Program = Plan::Program;

constexpr auto step_time = 170ms;
constexpr std::uint64_t gibibyte = 1 << 30;
constexpr const char* command =
    "/opt/conda/envs/work/bin/python -u /home/user1/project/train.py --config configs/large.yaml --resume";

std::string gpu_id(int place) {
    return fmt::format("GPU-5d2f8c1e-7a40-b3c9-91e6-0a4c3{}", rank_text_mark(place));
}

/// Leaves what the agent would have read for these extras.
void trim(std::vector<Thread>& threads, int pid, const Extras& extras) {
    for (int tid = pid; auto& thread : threads) {
        thread.tid = tid++;
        if (!extras.locals && !extras.evidence) thread.variables.clear();
        if (extras.native || extras.evidence) continue;
        std::vector<FrameRef> frames;
        std::ranges::copy_if(thread.stack.frames(), std::back_inserter(frames),
                             [](const FrameRef& frame) { return frame->kind == FrameKind::python; });
        thread.stack = Stack(std::move(frames));
    }
}

ProcessUsage counters_of(const Process& process, std::uint64_t busy_ms) {
    ProcessUsage usage{.pid = *process.pid,
                       .cpu_ms = busy_ms,
                       .page_faults = 4'000'000 + busy_ms / 50,
                       .major_faults = 1200,
                       .read_bytes = 9 * gibibyte,
                       .written_bytes = 40'000'000,
                       .socket_bytes = 70'000'000};
    for (const auto& thread : process.threads)
        usage.threads.push_back(
            {*thread.tid, thread.main ? busy_ms * 1000 : 80'000, thread.main ? busy_ms / 9 : 700});
    return usage;
}

HostGpus gpus_of(const std::vector<wire::RankSample>& samples) {
    HostGpus host;
    for (const auto& sample : samples) {
        const auto& share = sample.usage->gpus.front();
        host.gpus.push_back({share.gpu, std::to_string(host.gpus.size()), "NVIDIA H100 80GB HBM3",
                             share.percent, share.memory_bytes, 80 * gibibyte});
    }
    return host;
}

}  // namespace

MadeUpAgent::MadeUpAgent(Plan plan, int seed, std::optional<int> culprit)
    : plan_(std::move(plan)), seed_(seed), culprit_(culprit), chance_(seed) {}

int MadeUpAgent::pid_of(int place) const {
    return 200'000 + seed_ * 1000 + place * 100;
}

Sighting MadeUpAgent::sighting() const {
    const auto step = std::string(job_number) + ".0";
    Sighting sighting{.keys = {"slurm:" + step},
                      .launcher = "srun",
                      .size = plan_.size(),
                      .local_size = ranks_per_host,
                      .started = 1.79e9,
                      .commands = {command},
                      .allocation = job_number,
                      .slurm_job = step};
    for (int place = 0; place < ranks_per_host; ++place)
        sighting.ranks.push_back({rank_mark(place), pid_of(place)});
    return sighting;
}

Whereabouts MadeUpAgent::whereabouts(int place, Duration age) {
    Whereabouts rank{Activity::in_collective, chance_(), place, 1041};
    if (plan_.course == Course::deadlock) rank.activity = Activity::receiving;
    if (place == culprit_) rank.activity = Activity::reading_stdin;
    if (plan_.course != Course::moving) return rank;
    rank.step += age / step_time + chance_() % 2;
    if (chance_() % 4 != 0) rank.activity = Activity::computing;
    return rank;
}

Process MadeUpAgent::read(const Whereabouts& rank, const wire::Request& request) {
    const auto process_of = [&](int pid, std::vector<Thread> threads) {
        Process process{.pid = pid,
                        .state = threads.front().wait ? State::sleeping : State::running,
                        .rss_bytes = 6 * gibibyte + (pid % 97 + rank.step % 13) * 4096,
                        .command = command,
                        .python_version = "3.12.7"};
        trim(threads, pid, request.extras);
        if (request.want_stacks) process.threads = std::move(threads);
        return process;
    };
    auto process = process_of(pid_of(rank.place), threads_of(plan_.program, rank));
    for (int worker = 1; worker <= plan_.workers && request.want_stacks; ++worker) {
        const bool is_loading = plan_.course == Course::moving && chance_() % 3 == 0;
        process.children.push_back(process_of(*process.pid + worker * 10, threads_of_worker(is_loading)));
    }
    return process;
}

Usage MadeUpAgent::measure(const Process& process, const Whereabouts& rank, Duration age,
                           const Extras& extras) const {
    const auto now_ms = static_cast<std::uint64_t>(age / 1ms);
    const bool moves = plan_.course == Course::moving;
    const bool runs = moves || process.state == State::running;
    const std::uint64_t busy_ms = 7'000'000 + (runs ? now_ms * (90 + rank.place) / 100 : 0);
    Usage usage{.at_ms = 900'000'000 + now_ms,
                .cpu_ms = busy_ms,
                .rss_bytes = *process.rss_bytes,
                .disk_read_bytes = 9 * gibibyte,
                .disk_written_bytes = 40'000'000,
                .thread_count = 24};
    if (extras.usage) usage.pss_bytes = usage.rss_bytes - gibibyte;
    if (plan_.program == Program::torch)
        usage.gpus = {
            {gpu_id(rank.place), moves ? 88 + static_cast<double>(rank.chance % 12) : 0, 71 * gibibyte}};
    if (!extras.evidence) return usage;
    usage.processes.push_back(counters_of(process, busy_ms));
    for (const auto& child : process.children)
        usage.processes.push_back(counters_of(child, moves ? busy_ms / 3 : 9000));
    return usage;
}

Comm MadeUpAgent::communication(const Whereabouts& rank) const {
    const std::vector<RankSet::Range> all{{0, plan_.size() - 1}};
    const bool waits = rank.activity == Activity::in_collective || rank.activity == Activity::receiving;
    if (plan_.program == Program::mpi) {
        Comm comm{.traffic = rank.step * 1'000'003 + pid_of(rank.place)};
        if (!waits) return comm;
        comm.pending = {{.peer = rank_mark(rank.place - 1),
                         .communicator = "MPI_COMM_WORLD",
                         .members = all,
                         .bytes = 65'536,
                         .awaited = true}};
        if (rank.activity == Activity::in_collective) comm.pending.front().collective = "allreduce";
        return comm;
    }
    const auto collective = [](std::uint64_t number) {
        return Collective{number, "all_reduce", "bfloat16[12582912]"};
    };
    ProcessGroup group{"0", "default_pg", all, rank.step, rank.step, {}, collective(rank.step), "nccl"};
    if (waits) group.open = {collective(++group.started)};
    return {.groups = {std::move(group)}};
}

std::string MadeUpAgent::profile(const ProfileOrder& order, Duration age) {
    constexpr int distinct_stacks = 10;
    ProfileBatch batch{.sent_at_us = WallClock::now().time_since_epoch() / 1us, .last = order.last};
    const std::uint64_t samples = std::max(order.plan.rate / distinct_stacks, 1);
    for (int place = 0; place < ranks_per_host; ++place) {
        ThreadBatch main{.tid = pid_of(place), .name = "MainThread", .main = true};
        for (int count = 0; count < distinct_stacks; ++count) {
            auto threads = threads_of(plan_.program, whereabouts(place, age));
            trim(threads, main.tid, {.native = order.plan.native});
            main.counts.push_back({profiled_stack(threads.front().stack), samples, samples});
        }
        batch.processes.push_back(
            {.pid = main.tid, .rank_pid = main.tid, .tally = {samples * distinct_stacks}, .threads = {main}});
    }
    return batches_.encode(batch);
}

void MadeUpAgent::add_sources(const Process& process, wire::Reply& reply) {
    for (const auto& thread : process.threads) {
        for (const auto& frame : thread.stack.frames()) {
            if (frame->line && sent_sources_.insert({frame->file, *frame->line}).second)
                reply.new_sources.push_back({{frame->file, *frame->line}, {.text = source_of(*frame)}});
        }
    }
}

std::string MadeUpAgent::answer(const wire::Request& request, Duration age) {
    wire::Reply reply{.sequence = request.sequence, .sightings = {sighting()}};
    const auto& extras = request.extras;
    for (int place = 0; place < ranks_per_host && !request.keys.empty(); ++place) {
        const auto rank = whereabouts(place, age);
        auto& sample =
            reply.samples.emplace_back(pid_of(place), std::make_shared<const Process>(read(rank, request)));
        if (extras.usage || extras.evidence)
            sample.usage = std::make_shared<const Usage>(measure(*sample.process, rank, age, extras));
        if (extras.evidence) sample.comm = std::make_shared<const Comm>(communication(rank));
        if (request.want_source) add_sources(*sample.process, reply);
    }
    if (plan_.program == Program::torch && !reply.samples.empty() && reply.samples.front().usage)
        reply.gpus = std::make_shared<const HostGpus>(gpus_of(reply.samples));
    if (const auto order = wire::decode_profile_order(request.profile)) reply.profile = profile(*order, age);
    if (!request.probe.empty())
        reply.probe =
            wire::encode(wire::ProbeAnswer{Fact::record({{"kernel", "6.8.0"}, {"ranks", Fact::list()}})});
    return replies_.encode(std::move(reply));
}

}  // namespace ranktop::simulator
