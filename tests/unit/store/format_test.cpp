#include <filesystem>
#include <random>

#include <rapidcheck.h>

#include "store/lines.hpp"
#include "store/recordings.hpp"

namespace ranktop::store {
namespace {

Process process_with_everything(int step) {
    auto process = made_up::process("main train _reduce PMPI_Wait@/lib/libmpi.so 1a2b@/lib/libc.so.6");
    auto& thread = process.threads.front();
    thread.gap = "cut short";
    thread.wait = Wait{Wait::Kind::file_lock, "/data/\"é\"\n", 7, 1.5, 0.25 * step};
    const Variable none{1, Scope::argument, "step", "NoneType", "None"};
    thread.variables = {step == 2 ? none : made_up::number(1, "step", step),
                        {0, Scope::module, "net", "Net", "<Net>"}};
    thread.digest = 0xfedcba98U + step;
    const Stack qualified({FrameRef({.function = "run", .qualified_name = "Net.run", .file = "<string>"})});
    process.tasks = {{"Task-1", qualified, "torn"}};
    process.raised = Raised{"KeyError", "3", qualified, true};
    process.children = {{.pid = 9, .state = State::zombie, .error = Error{"gone", "wait", ESRCH}}};
    return process;
}

/// Has every member that version 1 knew at its release. It must stay as it is.
Snapshot job_with_everything(int step) {
    auto snapshot = made_up::job(3, [&](int rank) {
        return rank < 2 ? process_with_everything(step * rank) : made_up::unreachable();
    });
    const auto count = static_cast<std::uint64_t>(step);
    snapshot.job.hosts = {"n1"};
    snapshot.job.slurm_job = "77.0";
    snapshot.taken_at = second(step);
    snapshot.extras = {true, true, true, true, true, true};
    if (step == 1) snapshot.problems = {{"n2 is late", "check it"}};
    snapshot.sources = std::make_shared<SourceLines>(SourceLines{
        {{"/job/train.py", 5}, {"advance()", step > 1, {"while True:"}, {"while True:", "advance()"}}}});
    snapshot.gpus["n1"] = std::make_shared<HostGpus>(HostGpus{
        {{"GPU-1", "0", "H100", 12.5 * step, 100 + count, 800, {{GpuFault::Kind::xid, "has Xid 79"}}}},
        Error{"slow"},
        2});
    auto& rank = snapshot.ranks.front();
    rank.still_for = std::chrono::milliseconds(1500 + (1000 * step));
    rank.usage =
        std::make_shared<Usage>(Usage{1000 * count,
                                      7 * count,
                                      900 - count,
                                      800,
                                      1,
                                      2,
                                      3,
                                      {{"GPU-1", 50, 64}},
                                      {{100, 5 * count, 1, 2, 3, 4, 5, 6, {{100, 4000 * count, count}}}}});
    const Collective collective{41 + count, "all_reduce", "float32[4]", 0};
    const PendingMessage message{true, 1, true, 5, "allreduce", "MPI_COMM_WORLD", {{0, 2}}, 64, true};
    rank.comm = std::make_shared<Comm>(
        Comm{{{"0", "default_pg", {{0, 2}}, 41 + count, 40, {collective}, collective, "gloo"}},
             {message},
             {message},
             ~count,
             {"no symbols"},
             true,
             true});
    return snapshot;
}

Moment moment_at_step(int step) {
    return {second(step), 3, step % 2, step == 1, step > 1 ? Verdict::Kind::hung : Verdict::Kind::healthy};
}

void write_everything(const std::string& path) {
    auto writer = Writer::open(path, job_with_everything(0)).value();
    for (int step = 0; step < 4; ++step)
        ASSERT_TRUE(writer.append(job_with_everything(step), moment_at_step(step)));
    ASSERT_TRUE(writer.append({.ended = true}, {}));
}

void expect_everything(const std::string& path) {
    auto reader = Reader::open(path).value();
    EXPECT_EQ(steps_in(reader, series(4, job_with_everything)), steps(0, 4));
    for (int step = 0; step < 4; ++step) EXPECT_EQ(reader.moments()[step], moment_at_step(step));
    EXPECT_TRUE(reader.ended());
    EXPECT_TRUE(reader.problems().empty());
}

TEST(Format, KeepsEveryMember) {
    const ScratchFile file;
    write_everything(file.path());
    expect_everything(file.path());
}

TEST(Format, ReadsTheFixtureOfVersion1) {
    const auto targets = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "targets";
    expect_everything(targets / "../recordings/version-1.jsonl.zst");
}

TEST(Format, ThePresentVersionHasAFixture) {
    const auto name = "version-" + std::to_string(format_version) + ".jsonl.zst";
    const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    if (std::filesystem::exists(folder / "targets/../recordings" / name)) return;
    write_everything(folder / name);
    FAIL() << "copy " << folder / name << " to tests/recordings, and add a test that reads it";
}

Snapshot random_job(int step, std::mt19937& random) {
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    auto snapshot = job_with_everything(below(3));
    snapshot.taken_at = second(step);
    for (auto& rank : snapshot.ranks) {
        auto process = below(8) > 0 ? process_with_everything(below(4)) : made_up::unreachable();
        if (below(3) == 0 && process.pid)
            process.threads.front().stack = made_up::stack(made_up::numbered("f", below(5)));
        if (below(6) == 0) process.threads.resize(below(3));
        if (below(4) == 0) process.rss_bytes = std::uint64_t{1} << below(64);
        rank.process = std::make_shared<Process>(std::move(process));
        rank.usage = job_with_everything(below(9)).ranks[below(2)].usage;
        rank.still_for = std::chrono::seconds(below(2) * step);
    }
    if (below(10) == 0) snapshot.ranks.erase(snapshot.ranks.begin() + below(3));
    if (below(10) == 0) snapshot.gpus.clear();
    if (below(10) == 0) snapshot.sources = nullptr;
    return snapshot;
}

TEST(Format, GivesBackAnySeriesInAnyOrder) {
    EXPECT_TRUE(rc::check([](unsigned seed) {
        std::mt19937 random(seed);
        const auto snapshots = series(12, [&](int step) { return random_job(step, random); });
        const ScratchFile file;
        record(file, snapshots);
        auto reader = Reader::open(file.path()).value();
        for (int round = 0; round < 24; ++round) {
            const auto index = random() % snapshots.size();
            RC_ASSERT(same(*reader.read(index).value(), snapshots[index]));
        }
    }));
}

TEST(Format, ASnapshotStaysAsItIsWhileLaterOnesAreRead) {
    const ScratchFile file;
    write_everything(file.path());
    auto reader = Reader::open(file.path()).value();
    const auto first = reader.read(0).value();
    const auto last = reader.read(3).value();
    EXPECT_TRUE(same(*first, job_with_everything(0)));
    EXPECT_EQ(first->ranks[2].process, last->ranks[2].process);
}

TEST(Format, AnUnchangedJobAddsUnder100BytesASample) {
    for (const int size : {1, 64, 1000}) {
        const ScratchFile file;
        auto snapshot = made_up::job(size, [](int) { return made_up::process(made_up::numbered("f", 40)); });
        auto writer = Writer::open(file.path(), snapshot).value();
        constexpr int samples = 1300;
        for (int step = 0; step < samples; ++step) {
            snapshot.taken_at = second(step) + std::chrono::milliseconds(step * 37 % 11);
            for (auto& rank : snapshot.ranks) rank.still_for = snapshot.taken_at - second(0);
            ASSERT_TRUE(writer.append(snapshot, {}));
        }
        EXPECT_LT(writer.bytes() / samples, 100U) << size;
    }
}

const std::string one_rank =
    R"({"type":"full","version":1,"time":5,"frames":[{"function":"f"}],"stacks":[{"frames":[0]}],)"
    R"("ranks":[{"rank":0,"process":{"state":"running","rss_bytes":5,"threads":[{"stack":0}]},"colour":1}]})";

TEST(Format, PassesOverWhatALaterReleaseMayAdd) {
    const ScratchFile file(frames_of(
        {header_line(), one_rank, R"({"type":"remark"})",
         R"({"type":"change","n":1,"time":6,"mood":[],"fields":["ranks.colour","racks.x","ranks.process.rss_bytes"],)"
         R"("set":[[0,"0",2],[1,"9",2]],"add":[[2,"0",-2]]})"}));
    auto reader = Reader::open(file.path()).value();
    EXPECT_EQ(reader.read(1).value()->ranks[0].process->rss_bytes, 3U);
    EXPECT_TRUE(reader.problems().empty());
}

TEST(Format, ALineThatMakesNoSenseIsDamage) {
    for (const std::string change :
         {R"("fields":["ranks.host"],"set":[[0,"1","n"]])", R"("fields":["ranks.host"],"set":[[1,"0","n"]])",
          R"("fields":["ranks.host"],"add":[[0,"0",1]])", R"("fields":["ranks.host"],"set":[[0,"0",7]])",
          R"("fields":["ranks.host"],"set":[[0,"0"]])", R"("fields":["ranks.rank"],"set":[[0,"0",-1]])",
          R"("fields":["ranks.process"],"set":[[0,"0",null]])",
          R"("fields":["ranks.usage.cpu_ms"],"add":[[0,"0",1]])",
          R"("fields":["ranks.process.threads.1.stack"],"set":[[0,"0",0]])",
          R"("fields":["ranks.process.threads.0.stack"],"set":[[0,"0",1]])",
          R"("stacks":[{"from":0,"keep":2}])", R"("stacks":[{"frames":[1]}])", R"("variables":[{"from":0}])",
          R"("job":{"size":2000000000})", R"("job":{"size":-1})",
          R"("fields":["ranks.comm"],"set":[[0,"0",{"pending":[{"peer":2147483647}]}]])",
          R"("fields":["ranks.comm"],"set":[[0,"0",{"groups":[{"open":[{"root":-1}]}]}]])",
          R"("ranks":[{"process":{},"comm":{"groups":[{"members":[{"first":2,"last":1}]}]}}])"}) {
        const ScratchFile file(
            frames_of({header_line(), one_rank, R"({"type":"change","n":1,"time":6,)" + change + "}"}));
        auto reader = Reader::open(file.path()).value();
        EXPECT_FALSE(reader.read(1)) << change;
        EXPECT_EQ(reader.nearest_readable(1), 0U);
        EXPECT_EQ(reader.problems().size(), 1U);
    }
}

TEST(Format, RefusesOtherFilesAndNewerVersions) {
    for (const auto& bytes :
         {std::string("hello\n"), std::string("{\"a\":1}\n"), frames_of({"{}\n"}), std::string(999, '\0')})
        EXPECT_TRUE(refusal_of(bytes).contains("not a recording")) << refusal_of(bytes);
    const std::string newer = "{\"type\":\"header\",\"format\":\"ranktop-recording\",\"version\":2}\n";
    for (const auto& bytes : {newer, frames_of({newer}), frames_of({newer + "{}\n"})})
        EXPECT_TRUE(refusal_of(bytes).contains("version 2 of the format, newer")) << refusal_of(bytes);
}

TEST(Format, ReadsItsLinesWhenTheyAreDecompressedOrCompressedAnew) {
    const ScratchFile file;
    write_everything(file.path());
    const auto bytes = file.bytes();
    FrameReader frames(bytes);
    frames.set_size(bytes.size());
    std::string text;
    for (auto frame = frames.read(0); frame; frame = frames.read(frame->end)) text += frame->line;
    for (const auto& form : {text, frames_of({text})}) {
        file.put(form);
        expect_everything(file.path());
    }
}

}  // namespace
}  // namespace ranktop::store
