#include <cstring>
#include <random>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/python/async_tasks.hpp"
#include "node/python/variables.hpp"
#include "node/sample/targets.hpp"

namespace ranktop::python {
namespace {

/// A real process's memory in which some words of each page are wrong, in the same way at every read.
class DamagedMemory final : public target::Memory {
public:
    DamagedMemory(target::Memory& source, unsigned seed, unsigned words_per_page)
        : source_(source), seed_(seed), words_per_page_(words_per_page) {}

    std::size_t read(std::span<const target::Transfer> transfers) override {
        const auto done = source_.read(transfers);
        for (const auto& transfer : transfers.first(done)) {
            for (Address page = transfer.from / page_size;
                 page * page_size < transfer.from + transfer.to.size(); ++page)
                damage(page * page_size, transfer);
        }
        return done;
    }

private:
    static constexpr Address page_size = target::PageCache::page_size;

    void damage(Address page, const target::Transfer& transfer) const {
        std::minstd_rand random(seed_ ^ (page / page_size));
        const auto place = [&] { return page + random() % (page_size / 8) * 8; };
        for (unsigned i = 0; i < words_per_page_; ++i) {
            const Address offset = place() - transfer.from;
            const std::array<std::uint64_t, 5> choices{0, random() % 40, -(random() % 40), place(),
                                                       random() << 31};
            const auto value = choices.at(random() % choices.size());
            if (offset < transfer.to.size())
                std::memcpy(&transfer.to[offset], &value,
                            std::min(sizeof value, transfer.to.size() - offset));
        }
    }

    target::Memory& source_;
    unsigned seed_;
    unsigned words_per_page_;
};

/// A target at rest.
struct Subject {
    Child child;
    procfs::ProcessDir directory = child.directory();
    target::ProcessMemory memory{directory};
    Runtime runtime;
    Trace trace;

    Subject(const std::string& script, const std::string& name) : child(run_target(script, name)) {
        EXPECT_TRUE(child.read_line().starts_with("ready") && child.reaches('S'));
        runtime = RuntimeFinder().find(directory, memory).value().value();
        target::PageCache pages(memory);
        trace = trace_thread(pages, runtime, list_threads(pages, runtime).states, {});
    }

    [[nodiscard]] std::vector<Variable> variables(target::Memory& source, const Extras& extras) const {
        target::PageCache pages(source);
        return read_variables(pages, runtime, trace, extras);
    }
};

class DamagedVariables : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Damage, DamagedVariables, testing::Values("reprs", "scopes", "attributes"));

TEST_P(DamagedVariables, AreBoundedAndBelongToAFrame) {
    Subject subject("variable_cases.py", GetParam());
    const auto sound = subject.variables(subject.memory, {.strings = true});
    ASSERT_GT(sound.size(), 10U);
    int spoiled = 0;
    EXPECT_TRUE(rc::check([&](unsigned seed) {
        DamagedMemory memory(subject.memory, seed, 1U << (seed % 7));
        const auto variables = subject.variables(memory, {.strings = true});
        spoiled += variables != sound ? 1 : 0;
        RC_ASSERT(variables.size() < 3000U);
        for (const auto& variable : variables) {
            RC_ASSERT(static_cast<std::size_t>(variable.frame) < subject.trace.calls.size());
            RC_ASSERT(!variable.name.empty() && !variable.value.empty() && variable.value.size() < 2000U);
        }
    }));
    EXPECT_GT(spoiled, 0);
}

TEST(Damage, TasksAreBoundedAndHaveFramesOrAGap) {
    Subject subject("task_cases.py", "varied");
    const auto sound = trace_async_tasks(subject.memory, subject.runtime, {});
    ASSERT_GT(sound.size(), 20U);
    int spoiled = 0;
    EXPECT_TRUE(rc::check([&](unsigned seed) {
        DamagedMemory memory(subject.memory, seed, 1U << (seed % 6));
        const auto tasks = trace_async_tasks(memory, subject.runtime, {});
        spoiled += tasks.size() != sound.size() ? 1 : 0;
        RC_ASSERT(tasks.size() <= 1001U);
        for (const auto& task : tasks) {
            RC_ASSERT(!task.trace.calls.empty() || !task.trace.gap.empty());
            for (const auto& call : task.trace.calls) RC_ASSERT(task.trace.codes.contains(call.code));
        }
    }));
    EXPECT_GT(spoiled, 0);
}

}  // namespace
}  // namespace ranktop::python
