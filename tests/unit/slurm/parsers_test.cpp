#include "slurm/parsers.hpp"

#include <gtest/gtest.h>

namespace ranktop::slurm {
namespace {

TEST(Squeue, ANameMayHoldSeparatorsAndLineBreaks) {
    const auto jobs = parse_allocations(
        "15|12_3|1000|me|RUNNING|n[1-2]|None|a|b\nrest of the name\n16|16|1000|me|PENDING||Resources|c\n");
    ASSERT_EQ(jobs.size(), 2U);
    EXPECT_EQ(jobs[0].label, "12_3");
    EXPECT_EQ(jobs[0].nodes, (std::vector<std::string>{"n1", "n2"}));
    EXPECT_EQ(jobs[0].name, "a|b");
    EXPECT_FALSE(jobs[1].has_processes());
}

TEST(Steps, AreFoundByTheHostAndPidOfTheirSrun) {
    const auto* text =
        "StepId=5.0 UserId=1 SrunHost:Pid=login2:77\nStepId=5.1 UserId=1 SrunHost:Pid=login:77\n";
    EXPECT_EQ(find_step_of_srun(text, "login.site", {76, 77}), "5.1");
    EXPECT_EQ(find_step_of_srun(text, "login", {7}), std::nullopt);
}

TEST(Layout, GivesEachTasksNode) {
    const auto layout = parse_layout(
        "Job step layout:\n\t3 tasks, 2 nodes (n[1-2])\n\n\tNode 0 (n1), 2 task(s): 0 2\n\tNode 1 (n2), 1 "
        "task(s): 1\n");
    EXPECT_EQ(layout, (std::vector<RankHost>{{0, "n1"}, {2, "n1"}, {1, "n2"}}));
}

TEST(JobStep, TakesArraysAndComponentsAndNothingElse) {
    for (const auto* text : {"12", "12.0", "12_3.1", "12+1", "12.batch"})
        EXPECT_TRUE(JobStep::parse(text)) << text;
    for (const auto* text : {"", "0", "12.", "12.0.1", "12,13", "--me", "12_"})
        EXPECT_FALSE(JobStep::parse(text)) << text;
}

}  // namespace
}  // namespace ranktop::slurm
