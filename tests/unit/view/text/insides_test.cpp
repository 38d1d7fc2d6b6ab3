// Native frames, waits, variables and tasks, as text.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/made_up_jobs.hpp"
#include "view/text/stacks/native_names.hpp"
#include "view/whole_output.hpp"

namespace ranktop {
namespace {

/// What follows the one frame of a job whose threads `change` has filled in.
std::string under_the_frame(int size, const std::function<void(Thread&, int)>& change) {
    auto snapshot = made_up::job(size, [&](int rank) {
        auto process = made_up::process("main");
        change(process.threads.front(), rank);
        return process;
    });
    snapshot.extras.locals = true;
    const auto text = snapshot_text(snapshot, {}, {});
    return std::string(trim(std::string_view(text).substr(text.find('\n', text.find("train.py:4")))));
}

std::string values(const std::vector<std::string>& by_rank) {
    return under_the_frame(static_cast<int>(by_rank.size()), [&](Thread& thread, int rank) {
        const auto& value = by_rank[rank];
        Variable variable{.name = value.empty() ? "y" : "x", .value = value};
        if (value.find_first_of("0123456789") == 0) variable.number = std::stod(value);
        thread.variables = {variable};
    });
}

std::string waits(int size, const std::function<Wait(int)>& wait_of) {
    return under_the_frame(size, [&](Thread& thread, int rank) { thread.wait = wait_of(rank); });
}

TEST(Variables, WhatDiffersComesFirst) {
    EXPECT_EQ(under_the_frame(8,
                              [](Thread& thread, int rank) {
                                  thread.variables = {made_up::number(0, "size", 8),
                                                      made_up::number(0, "rank", rank),
                                                      made_up::number(0, "step", rank == 7 ? 1040 : 1041)};
                              }),
              "step = 1041 on 0-6, 1040 on 7\n      rank = 0 to 7, all differ\n      size = 8");
}

TEST(Variables, ManyValuesTakeOneLine) {
    EXPECT_EQ(values({"0.912345678", "0.25", "nan", "0.5"}), "x = 0.25 to 0.9123, all differ, nan on 2");
    EXPECT_EQ(values({"1.00001", "1.00002", "1.00003", "1.00004", "1.00004"}),
              "x = 1.00001 to 1.00004, 4 values");
    EXPECT_EQ(values({"[0]", "[1]", "[2]", "[3]"}), "x = [0] on 0, all differ");
    EXPECT_EQ(values({"5", "5", "5", "5", "1", "2", "3"}), "x = 5 on 0-3, 1 on 4, 2 other values on 5-6");
}

TEST(Variables, OneThatSomeRanksLackDiffers) {
    EXPECT_TRUE(values({"1", "1", ""}).starts_with("x = 1 on 0-1, unset on 2\n"));
}

TEST(Waits, NameTheRanksOnlyWhereTheyDiffer) {
    using enum Wait::Kind;
    EXPECT_EQ(waits(4, [](int) { return Wait{file_lock, "/data/index", 4188}; }),
              "= waiting for a lock on /data/index, held by pid 4188");
    EXPECT_EQ(waits(4, [](int rank) { return Wait{rank == 2 ? stdin_read : lock}; }),
              "= rank 2: reading stdin");
}

TEST(Waits, PidsFilesAndCountdownsDoNotMultiplyLines) {
    using enum Wait::Kind;
    EXPECT_EQ(waits(64, [](int rank) { return Wait{child, "", rank}; }), "= waiting for a child");
    EXPECT_EQ(waits(64, [](int rank) { return Wait{.kind = sleep, .seconds_left = 3000 - rank}; }),
              "= sleeping for up to another 50 min");
    EXPECT_EQ(
        waits(64, [](int rank) { return Wait{open, rank < 60 ? "/index" : "/" + std::to_string(rank)}; }),
        "= ranks 0-59: blocked opening /index\n  = ranks 60-63: blocked opening a file, such as /60");
    EXPECT_EQ(waits(2, [](int) { return Wait{.kind = sleep, .seconds = 0.0001}; }), "");
}

TEST(Waits, AHoleHasThemToo) {
    const auto snapshot = made_up::job(1, [](int) {
        auto process = made_up::process("");
        process.threads[0].wait = Wait{Wait::Kind::debugger, "", 9};
        return process;
    });
    EXPECT_TRUE(snapshot_text(snapshot, {}, {}).contains("= stopped by a debugger, pid 9"));
}

TEST(NativeFrames, WaitersOnHostsWithOtherPathsAreOneGroup) {
    const auto text = snapshot_text(
        made_up::job({"1a@/lib/libc.so.6 main@/job/a.out:3 PMPI_Recv@/a/libmpi.so spin@/a/libmpi.so",
                      "2b@/lib64/libc.so.6 main@/job/a.out:3 PMPI_Recv@/b/libmpi.so"}),
        {}, {});
    EXPECT_EQ(text.substr(text.find("\no ranks")), R"(
o ranks 0-1 | 2 ranks | sleeping | n1
  . libc.so.6+0x1a  /lib/libc.so.6
  . main            /job/solver.c:3
  . PMPI_Recv       /a/libmpi.so
  + frames below are left out; --ranks 0 shows them for one rank
)");
}

TEST(NativeFrames, OneRankStandsForAGroupThatComputesInALibrary) {
    const auto text = snapshot_text(made_up::job({"main gemm@libblas.so", "main pack@libblas.so"}), {}, {});
    EXPECT_TRUE(text.contains("- below that, on rank 0:\n  . gemm")) << text;
}

TEST(NativeNames, LoseWhatMattersLeastFirst) {
    const auto shorten = [](std::string_view name, int width) {
        return short_native_name(name, width, ascii_glyphs);
    };
    const auto* name =
        "std::vector<int, std::allocator<int> > at::native::(anonymous namespace)::Sum<float>::run<3>(int) "
        "const";
    EXPECT_EQ(shorten(name, 200), name);
    EXPECT_EQ(shorten(name, 40), "at::native::Sum::run");
    EXPECT_EQ(shorten(name, 12), "..Sum::run");
    EXPECT_EQ(shorten(name, 1), "..run");
    EXPECT_EQ(shorten("__pyx_pw_6mpi4py_3MPI_4Comm_119Barrier", 30), "mpi4py::MPI::Comm::Barrier");
    EXPECT_EQ(shorten("Log<char>::operator<<(std::string const&) [clone .cold]", 20), "Log::operator<<");
    EXPECT_EQ(shorten("run(int, int, int)::{lambda(int)#1}::operator()(int) const", 30),
              "run::{lambda#1}::operator()");
}

TEST(NativeNames, AnyTextKeepsAName) {
    EXPECT_TRUE(rc::check([] {
        const auto pieces = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
            "<", ">", "(", ")", "::", " ", "operator", "f", "__pyx_", "1", "_", " const", "\xff"));
        const auto name = join(pieces, "");
        RC_ASSERT(short_native_name(name, *rc::gen::inRange(-3, 40), ascii_glyphs).empty() == name.empty());
    }));
}

TEST(Children, FramesFromBeforeTheForkAreFolded) {
    const std::string folder = "/usr/lib/python3.12/multiprocessing/";
    const auto snapshot = made_up::job(1, [&](int) {
        auto process = made_up::process("main");
        process.children = {made_up::process(Stack({made_up::frame("start", folder + "process.py", 1),
                                                    made_up::frame("_launch", folder + "popen_fork.py", 2),
                                                    made_up::frame("_bootstrap", folder + "process.py", 3),
                                                    made_up::frame("run", folder + "process.py", 4),
                                                    made_up::frame("work", "/job/train.py", 5)}))};
        return process;
    });
    EXPECT_TRUE(snapshot_text(snapshot, {}, {}).contains("pid 100\n    + 4 frames up to the fork\n    work"));
}

TEST(Tasks, AreCountedByStack) {
    auto snapshot = made_up::job(2, [](int rank) {
        auto process = made_up::process("main");
        if (rank == 1) process.tasks.push_back({"saver", made_up::stack("save")});
        for (const auto* name : {"a", "b", "c"}) process.tasks.push_back({name, made_up::stack("fetch")});
        return process;
    });
    snapshot.extras.tasks = true;
    const auto text = snapshot_text(snapshot, {}, {});
    EXPECT_TRUE(text.contains("6 tasks | a, b and 1 more\n    fetch")) << text;
    EXPECT_TRUE(text.ends_with("1 task on 1 | saver\n    save   /job/train.py:4\n")) << text;
}

}  // namespace
}  // namespace ranktop
