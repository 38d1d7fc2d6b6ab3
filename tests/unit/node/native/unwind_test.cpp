#include "node/native/unwind.hpp"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/child.hpp"
#include "node/native/scratch_folder.hpp"

namespace ranktop::native {
namespace {

/// Replaces some of the words that it reads with others of the same read, or with noise.
struct ScrambledMemory : target::Memory {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat.
    explicit ScrambledMemory(const procfs::ProcessDir& process) : real(process) {}

    std::size_t read(std::span<const target::Transfer> transfers) override {
        const auto done = real.read(transfers);
        for (const auto& transfer : transfers.first(done)) {
            const auto word = [&] { return &transfer.to[random() % (transfer.to.size() / 8) * 8]; };
            for (int i = 0; i < damage; ++i) {
                const auto noise = random();
                std::memmove(word(), i % 2 == 0 ? word() : reinterpret_cast<const std::byte*>(&noise), 8);
            }
        }
        return done;
    }

    target::ProcessMemory real;
    std::mt19937_64 random;
    int damage = 0;
};

class Unwinding : public testing::Test {
protected:
    void start(const std::vector<std::string>& command) {
        child.emplace([&] {
            std::vector<const char*> words(command.size() + 1);
            std::ranges::transform(command, words.begin(), &std::string::c_str);
            ::execv(words[0], const_cast<char**>(words.data()));
        });
        process = child->directory();
        await_rest();
        memory.emplace(*process);
        space.emplace(*process, files).load();
    }

    void await_rest() {
        child->read_line();
        ASSERT_TRUE(child->reaches('S'));
        const auto task = procfs::Task::open(*process, child->pid());
        ASSERT_TRUE(eventually([&] { return (call = task->blocked_call()).has_value(); }));
    }

    Backtrace backtrace() {
        for (StackCopy stack;;) {
            stack.take(*memory, *space, call->stack_pointer);
            auto trace = unwind(target::registers_of(*call), stack, *space);
            if (!stack.finish(!trace.gap.empty())) return trace;
        }
    }

    ScratchFolder folder;
    ModuleFiles files;
    std::optional<Child> child;
    std::optional<procfs::ProcessDir> process;
    std::optional<ScrambledMemory> memory;
    std::optional<AddressSpace> space;
    std::optional<procfs::BlockedCall> call;
};

TEST_F(Unwinding, ACorruptStackGivesABoundedWalk) {
    start({folder.build("cases", "-O0"), "in_handler"});
    const auto whole = backtrace();
    ASSERT_EQ(whole.gap, "");
    int partial = 0;
    EXPECT_TRUE(rc::check([&](unsigned seed, std::uint8_t damage) {
        memory->random.seed(seed);
        memory->damage = damage * 8;
        const auto trace = backtrace();
        RC_ASSERT(trace.calls.front().function() == whole.calls.front().function());
        RC_ASSERT(trace.calls.size() < 10'000U);
        partial += trace.gap.empty() ? 0 : 1;
    }));
    EXPECT_GT(partial, 0);
}

TEST_F(Unwinding, ReadingMapsGivesWhatAskingTheKernelDoes) {
    const std::array libraries{folder.build("one.so", "-O2 -shared -fPIC"),
                               folder.build("two.so", "-O2 -shared -fPIC")};
    start({folder.build("cases", "-O2"), "swap_libraries", libraries[0], libraries[1]});
    AddressSpace other(*process, files, AddressSpace::Method::read_maps);
    other.load();
    const auto places = [&] {
        space->begin_sample();
        std::vector<std::pair<std::string, Address>> found;
        for (const auto& one : backtrace().calls)
            found.emplace_back(one.code.module->path(), one.code.address);
        return found;
    };
    for (const auto& library : libraries) {
        const auto asked = places();
        std::swap(*space, other);
        EXPECT_EQ(places(), asked);
        EXPECT_EQ(asked.at(1).first, library);
        ASSERT_TRUE(child->send_line());
        if (&library == &libraries.front()) await_rest();
    }
}

TEST_F(Unwinding, AnImageInMemoryHasRulesAndExportedNames) {
    const auto library = folder.build("cases.so", "-O2 -shared -fPIC -Wl,--hash-style=gnu");
    start({folder.build("cases", "-O2"), "swap_libraries", library});
    const auto trace = backtrace();
    const auto& caller = trace.calls.at(1);
    ASSERT_EQ(caller.function(), "read_line");

    auto mappings = procfs::parse_memory_layout(process->read("maps").value()).code;
    auto mapping = *std::ranges::find(mappings, library, &procfs::CodeMapping::path);
    // Root could reach even a deleted file by these.
    mapping.path += " (deleted)";
    mapping.end += 1;
    const auto module = files.open(*process, mapping);
    ASSERT_TRUE(module);
    EXPECT_NE(module, caller.code.module);
    EXPECT_EQ(module->path(), library);
    EXPECT_EQ(module->function_at(caller.code.address), "read_line");
    EXPECT_EQ(module->rule_at(caller.code.address)->row.offset,
              caller.code.module->rule_at(caller.code.address)->row.offset);
}

}  // namespace
}  // namespace ranktop::native
