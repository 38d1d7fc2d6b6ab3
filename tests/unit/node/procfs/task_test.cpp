#include "node/procfs/task.hpp"

#include <gtest/gtest.h>

#include "node/child.hpp"

namespace ranktop::procfs {
namespace {

TEST(Task, MarkChangesOnlyWhenTheThreadRuns) {
    auto child = Child::running({"cat"});
    ASSERT_TRUE(child.send_line());
    child.read_line();
    const auto process = child.directory();
    const auto task = Task::open(process, child.pid());
    ASSERT_TRUE(task);
    ASSERT_TRUE(child.reaches('S') && eventually([&] { return task->blocked_call().has_value(); }));
    const auto mark = task->run_mark();
    ASSERT_TRUE(mark);
    EXPECT_EQ(task->name(), "cat");
    EXPECT_EQ(task->run_mark(), mark);

    ASSERT_TRUE(child.send_line());
    EXPECT_TRUE(eventually([&] { return task->run_mark() != mark; }));
    child.end();
    EXPECT_FALSE(task->run_mark());
    EXPECT_FALSE(task->blocked_call());
}

TEST(Task, BelongsToItsProcess) {
    const auto self = ProcessDir::open(::getpid()).value();
    EXPECT_FALSE(Task::open(self, ::getppid()));
    const auto task = Task::open(self, ::getpid());
    ASSERT_TRUE(task);
    EXPECT_EQ(task->state_letter(), 'R');
}

TEST(Task, StatusFieldsMatchWholeKeys) {
    constexpr std::string_view status = "Name:\tUid:\nNSpidX:\t1\nNSpid:\t41\t7\n";
    EXPECT_EQ(status_field(status, "NSpid"), "41\t7");
    EXPECT_EQ(status_field(status, "Uid"), "");
}

}  // namespace
}  // namespace ranktop::procfs
