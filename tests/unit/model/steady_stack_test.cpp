#include "model/steady_stack.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/made_up_jobs.hpp"

namespace ranktop {
namespace {

/// The steady stack's functions, and their lines where native ones have any.
std::string steady(std::string_view words) {
    const auto stack = steady_stack(made_up::stack(words));
    std::vector<std::string> names;
    for (const auto& frame : stack.frames()) {
        const bool placed = frame->kind == FrameKind::native && frame->line;
        names.push_back(frame->function + (placed ? ":" + std::to_string(frame->line.value_or(0)) : ""));
    }
    return join(names, " ");
}

TEST(SteadyStack, EndsAtAWaitingCall) {
    for (const std::string call :
         {"PMPI_Barrier", "MPI_Allreduce", "mpi_barrier_", "MPI_WAITALL", "mpi_recv_f08ts_",
          "pmpi_win_lock__", "ompi_mpi_finalize", "MPIR_Wait_state",
          "c10d::Work::wait(std::chrono::duration<long>)", "gloo::allreduce", "ncclGroupEnd",
          "cudaStreamSynchronize_ptsz", "hipDeviceSynchronize", "horovod::torch::WaitAndClear(int)"}) {
        EXPECT_EQ(steady("main@a.out:3 " + call + "@a.out:70 spin@a.out:9 poll@libc.so.6"), "main:3 " + call);
    }
}

TEST(SteadyStack, AnUnnamedFrameOfAnMpiLibraryIsACall) {
    EXPECT_EQ(steady("train 1f@/opt/libmpich.so.12 2a@/opt/libmpich.so.12"), "train libmpich.so.12");
    EXPECT_EQ(steady("train 3b@/opt/libmpich.so.12"), "train libmpich.so.12");
}

TEST(SteadyStack, TheUsersNamesAreNotMistakenForMpi) {
    EXPECT_EQ(steady("mpi_init@a.out:3 setup@a.out:4"), "mpi_init:3 setup:4");
    EXPECT_EQ(steady("mpi_send_halo_@mpi_test:3 MPI_SETUP@libmpi_helpers.so:4 work@mpi_test:5"),
              "mpi_send_halo_:3 MPI_SETUP:4 work:5");
}

TEST(SteadyStack, ACallbackStays) {
    EXPECT_EQ(steady("main MPI_Reduce@libmpi.so op@libmpi.so combine"), "main MPI_Reduce op combine");
}

TEST(SteadyStack, LibrariesThatComputeGoAndThoseThatBlockStay) {
    EXPECT_EQ(steady("main PyNumber_Add@/usr/bin/python3.11 malloc@libc.so.6"), "main");
    EXPECT_EQ(steady("main@a.out:3 solve@a.out:8 clock_gettime@libc.so.6"), "main:3 solve:8");
    EXPECT_EQ(steady("main acquire@libpython3.so pthread_cond_wait@libc.so.6 1f@libc.so.6"),
              "main acquire pthread_cond_wait libc.so.6+0x1f");
}

TEST(SteadyStack, ARunningUnnamedFrameLosesItsOffset) {
    EXPECT_EQ(steady("1a@/job/a.out 2b@/job/a.out"), "a.out+0x1a a.out");
}

TEST(SteadyStack, IsNeverEmptyAndKeepsEveryPythonFrame) {
    EXPECT_TRUE(rc::check([] {
        const auto words = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
            "py", "own@a.out:1", "1f@a.out", "MPI_Recv@libmpi.so", "read@libc.so.6", "exp@libm.so.6", "@"));
        const auto whole = made_up::stack(join(words, " "));
        const auto kept = steady_stack(whole);
        RC_ASSERT(kept.empty() == whole.empty());
        for (const auto& frame : whole.frames().subspan(kept.frames().size()))
            RC_ASSERT(frame->kind == FrameKind::native);
    }));
}

}  // namespace
}  // namespace ranktop
