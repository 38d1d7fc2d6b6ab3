#include "node/sample/crew.hpp"

#include <atomic>
#include <future>

#include <gtest/gtest.h>

#include "node/child.hpp"

namespace ranktop::sample {
namespace {

using namespace std::chrono_literals;

TEST(Crew, StuckJobsHoldUpNeitherTheOthersNorTheCaller) {
    std::promise<void> release;
    const auto done = std::make_shared<std::atomic<int>>(0);
    const auto crew = std::make_shared<Crew>();
    const auto released = release.get_future().share();
    for (int i = 0; i < 20; ++i) {
        crew->add([released] { released.wait(); });
        crew->add([done] { ++*done; });
    }
    crew->run(1, generous_deadline(), 100ms);
    EXPECT_TRUE(eventually([&] { return *done == 20; }));
    release.set_value();
}

TEST(Crew, TheDeadlineEndsTheWait) {
    std::promise<void> release;
    const auto crew = std::make_shared<Crew>();
    const auto released = release.get_future().share();
    crew->add([released] { released.wait(); });
    const auto deadline = Clock::now() + 30ms;
    crew->run(1, deadline, 1h);
    EXPECT_GE(Clock::now(), deadline);
    release.set_value();
}

TEST(Crew, WaitsForJobsThatJobsAdd) {
    std::atomic<int> done = 0;
    const auto crew = std::make_shared<Crew>();
    for (int i = 0; i < 40; ++i) crew->add([&] { crew->add_with_thread([&] { ++done; }); });
    crew->run(0, generous_deadline(), 1h);
    EXPECT_EQ(done, 40);
}

}  // namespace
}  // namespace ranktop::sample
