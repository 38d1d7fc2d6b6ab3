#include "node/sample/interleave.hpp"

#include <gtest/gtest.h>

#include "node/sample/targets.hpp"

namespace ranktop::sample {
namespace {

using Runs = std::vector<python::Trace::Run>;

Stack two_frames() {
    return Stack({FrameRef({.function = "outer"}), FrameRef({.function = "inner"})});
}

/// Three frames of generated code, at 0x100, 0x200 and 0x300 on the stack.
native::Backtrace three_calls(std::string gap = "") {
    return {.calls = {{.frame = {0x100, 0x200}}, {.frame = {0x200, 0x300}}, {.frame = {0x300, 0x400}}},
            .gap = std::move(gap)};
}

TEST(Interleave, RunsReplaceTheFramesThatHoldTheirAnchors) {
    const auto [stack, gap, fits] = interleave(three_calls(), two_frames(), Runs{{1, 0x150}, {1, 0x350}});
    EXPECT_EQ(functions(stack), "outer [generated code] inner ");
    EXPECT_EQ(gap, "");
}

TEST(Interleave, PythonFramesOutliveAPartialNativeStack) {
    const auto [stack, gap, fits] =
        interleave(three_calls("cut"), two_frames(), Runs{{1, 0x250}, {1, 0x900}});
    EXPECT_EQ(functions(stack), "outer [generated code] inner [generated code] ");
    EXPECT_EQ(gap, "cut");
}

TEST(Interleave, StacksThatDoNotFitAreBothKept) {
    const auto [stack, gap, fits] = interleave(three_calls(), two_frames(), Runs{{2, 0x900}});
    EXPECT_EQ(functions(stack), "outer inner [generated code] [generated code] [generated code] ");
    EXPECT_TRUE(gap.contains("do not fit"));
    EXPECT_FALSE(fits);
}

}  // namespace
}  // namespace ranktop::sample
