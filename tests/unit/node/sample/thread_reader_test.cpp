#include "node/sample/thread_reader.hpp"

#include <set>

#include <gtest/gtest.h>

#include "node/sample/targets.hpp"

namespace ranktop::sample {
namespace {

/// The one thread of a target.
struct Subject {
    Child child;
    std::string greeting = child.read_line();
    procfs::ProcessDir directory = child.directory();
    target::ProcessMemory memory{directory};
    python::FrameTable frames;
    native::ModuleFiles modules;
    SampledProcess process{directory,   memory,
                           frames,      {directory, modules},
                           Files::read, python::RuntimeFinder().find(directory, memory).value()};
    ThreadReader reader{process, procfs::Task::open(directory, child.pid())};

    Subject(const std::string& script, const std::string& argument) : child(run_target(script, argument)) {}

    bool begin() {
        target::PageCache pages(memory);
        return reader.begin(python::list_threads(pages, *process.runtime).states);
    }

    /// Reads two_chains.py once, expecting any whole stack to be a part of one chain.
    void read_chain(const std::function<bool()>& read, std::multiset<std::string>& seen) {
        begin();
        ASSERT_EQ(reader.states().size(), 1U);
        if (!read() || !reader.gap().empty()) return;
        const auto stack = functions(reader.stack());
        EXPECT_TRUE(std::string_view("<module> main a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 ").starts_with(stack) ||
                    std::string_view("<module> main b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 ").starts_with(stack))
            << stack;
        seen.insert(stack);
    }
};

class Chains : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(ThreadReader, Chains, testing::Values("hold", "through_c"));

TEST_P(Chains, PreemptedAndStoppedReadsNeverMixThem) {
    Subject subject("two_chains.py", GetParam());
    const std::array<std::function<bool()>, 2> reads{
        [&] { return subject.reader.read_preempted(); },
        [&] { return subject.reader.read_stopped(generous_deadline()); }};
    for (const auto& read : reads) {
        std::multiset<std::string> seen;
        ASSERT_TRUE(eventually([&] {
            subject.read_chain(read, seen);
            return seen.size() >= 100 && *seen.begin() != *seen.rbegin();
        }));
    }
}

TEST(ThreadReader, SteadyReadsNeverMixChainsThatReleaseTheGil) {
    Subject subject("two_chains.py", "release");
    std::multiset<std::string> seen;
    for (int i = 0; i < 20'000; ++i) subject.read_chain([&] { return subject.reader.read_steady(); }, seen);
}

TEST(ThreadReader, AThreadThatSpinsInCIsSteady) {
    Subject subject("python_cases.py", "spin_in_c");
    EXPECT_TRUE(eventually([&] {
        return !subject.begin() && subject.reader.read_steady() &&
               functions(subject.reader.stack()) == "<module> spin_in_c ";
    }));
}

TEST(ThreadReader, AThreadThatHasNotRunIsNotReadAgain) {
    Subject subject("python_cases.py", "recompile");
    EXPECT_TRUE(eventually([&] { return !subject.begin() && subject.reader.read_blocked(); }));
    EXPECT_TRUE(subject.begin());
    ASSERT_TRUE(subject.child.send_line());
    EXPECT_TRUE(eventually([&] { return !subject.begin(); }));
}

TEST(ThreadReader, AStackThatCannotBeProvedIsWithheld) {
    Subject subject("two_chains.py", "hold");
    subject.reader = ThreadReader(subject.process, std::nullopt);
    // Until it returns from writing its greeting, it is outside the GIL and can be read.
    ASSERT_TRUE(eventually([&] {
        subject.begin();
        subject.reader.read_running(false, generous_deadline());
        return !subject.reader.is_read();
    }));
    EXPECT_TRUE(subject.reader.stack().empty());
    EXPECT_TRUE(subject.reader.gap().starts_with("the thread was running"));
}

}  // namespace
}  // namespace ranktop::sample
