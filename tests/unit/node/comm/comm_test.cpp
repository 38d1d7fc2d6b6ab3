#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include <gtest/gtest.h>

#include "node/comm/gloo_backend.hpp"
#include "node/comm/made_up_recorder.hpp"
#include "node/comm/message_list.hpp"
#include "node/comm/open_mpi.hpp"
#include "node/comm/recorder_ring.hpp"
#include "node/comm/touched_memory.hpp"
#include "node/fake_memory.hpp"

namespace ranktop::comm {
namespace {

struct OwnProcess {
    procfs::ProcessDir process = procfs::ProcessDir::open(::getpid()).value();
    TouchedMemory memory{process};
};

struct Nccl : testing::Test, OwnProcess {
    Comm read(Memory& from) {
        if (!reader) reader = recorder::RingReader::open(memory, recorder->address(), "nccl");
        Comm comm;
        if (reader) reader->read(from, comm);
        return comm;
    }
    Comm read() { return read(memory); }

    std::unique_ptr<MadeUpRecorder> recorder = std::make_unique<MadeUpRecorder>();
    std::optional<recorder::RingReader> reader;
};

/// Now and then gives a wrong word.
struct Damaged : Memory {
    Damaged(Memory& memory, unsigned seed) : sound(&memory), random(seed) {}

    std::size_t read(std::span<const target::Transfer> transfers) override {
        const auto done = sound->read(transfers);
        for (const auto& [from, to] : transfers.first(done)) {
            if (to.size() < word || random() % 4 != 0) continue;
            const std::array<std::uint64_t, 4> values{random(), random() % 9, from, ~std::uint64_t{0}};
            std::memcpy(&to[random() % (to.size() / word) * word], &values.at(random() % 4), word);
        }
        return done;
    }

    Memory* sound;
    std::mt19937_64 random;
};

TEST_F(Nccl, ListsAGroupBeforeItsFirstCollective) {
    const ProcessGroup group{.name = "7", .members = {{4, 4}, {8, 8}, {12, 12}}, .backend = "nccl"};
    EXPECT_EQ(read().groups, std::vector{group});
}

TEST_F(Nccl, ACollectiveThatTimedOutIsRetiredButNotDone) {
    recorder->retire(recorder->record("nccl:all_reduce", 5));
    recorder->retire(recorder->record("nccl:all_reduce_barrier"), false);
    const auto group = read().groups.at(0);
    EXPECT_EQ(group.last, (Collective{1, "all_reduce", "float32[5]"}));
    EXPECT_EQ(group.open, std::vector{(Collective{2, "barrier", "float32[1]"})});
}

TEST_F(Nccl, ACollectiveThatALaterOneHasPassedIsOver) {
    recorder->record("nccl:all_reduce");
    EXPECT_EQ(read().groups.at(0).open.size(), 1);
    recorder->retire(recorder->record("nccl:broadcast"));
    EXPECT_TRUE(read().groups.at(0).open.empty());
}

TEST_F(Nccl, TheMessagesOfABatchEndWithIt) {
    recorder->record("nccl:send 1->0", 1, false);
    recorder->record("nccl:recv 1<-2", 1, false);
    const auto batch = recorder->record("nccl:coalesced");
    const auto before = read();
    ASSERT_EQ(before.pending.size(), 2);
    EXPECT_EQ(std::pair(before.pending[0].is_send, before.pending[0].peer),
              std::pair(true, std::optional(12)));
    EXPECT_EQ(std::pair(before.pending[1].is_send, before.pending[1].peer),
              std::pair(false, std::optional(8)));
    EXPECT_EQ(read().traffic, before.traffic);

    recorder->retire(batch);
    EXPECT_TRUE(read().pending.empty());
    EXPECT_NE(read().traffic, before.traffic);
}

TEST_F(Nccl, FollowsTheRingAtAnyPace) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
    std::size_t done = 0;
    for (int look = 0; look < 300; ++look) {
        for (auto count = 1 + random() % (look < 8 ? 1 : 20); count > 0; --count)
            recorder->record("nccl:all_gather", static_cast<std::int64_t>(recorder->next_id + 1));
        for (const auto open = random() % 4; done + open < recorder->next_id; ++done) recorder->retire(done);
        const auto group = read().groups.at(0);
        ASSERT_EQ(group.started, recorder->next_id);
        ASSERT_EQ(group.finished, done);
        ASSERT_EQ(group.open.size(), recorder->next_id - done);
        for (const auto& open : group.open)
            ASSERT_EQ(open.sizes, "float32[" + std::to_string(open.number) + "]");
    }
}

TEST_F(Nccl, AnUnknownLayoutIsAGap) {
    recorder->record("nccl:all_reduce");
    recorder->entries[0].sizes.capacity = 5;
    const auto comm = read();
    EXPECT_TRUE(comm.groups.empty());
    EXPECT_EQ(comm.gaps,
              std::vector<std::string>{"PyTorch's flight recorder for nccl has an unknown layout"});
}

TEST_F(Nccl, AGroupWithoutANameIsAGap) {
    recorder->ranks.clear();
    recorder->record("nccl:all_reduce");
    recorder->entries[0].names = {};
    const auto comm = read();
    EXPECT_TRUE(comm.groups.empty());
    EXPECT_EQ(comm.gaps.size(), 1);
}

TEST_F(Nccl, DamageGivesBoundedAnswers) {
    for (int i = 0; i < 11; ++i) recorder->record(i % 2 == 0 ? "nccl:all_reduce" : "nccl:send 0->1");
    for (unsigned seed = 0; seed < 2000; ++seed) {
        if (seed % 4 == 0) reader.reset();
        Damaged damaged(memory, seed);
        const auto comm = read(damaged);
        ASSERT_LE(comm.pending.size(), recorder->capacity);
        for (const auto& message : comm.pending) ASSERT_LT(message.peer.value_or(0), max_job_size);
    }
}

TEST(Garbage, IsTakenForNoLibrary) {
    for (unsigned seed = 0; seed < 300; ++seed) {
        FakeMemory memory;
        memory.scramble(seed, 2000);
        const auto at = [&](Address index) { return FakeMemory::base + (index * 512) + (seed % 64 * word); };
        Comm comm;
        struct Nothing : Source {
            void read(Memory& /*memory*/, Comm& /*comm*/) override {}
        };
        open_mpi_source({at(0), at(1), at(2), at(3), at(4), at(5), at(6)}, std::make_unique<Nothing>())
            ->read(memory, comm);
        ASSERT_TRUE(comm.pending.empty() && !comm.traffic);
        ASSERT_FALSE(recorder::RingReader::open(memory, at(7), "gloo"));
        ASSERT_FALSE(gloo::Backend::of_group(memory, {at(0), at(1), at(2), at(3), at(4), at(5)}, at(8), "0"));
    }
}

TEST(TouchedMemory, MapsNoPage) {
    OwnProcess own;
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    auto* const pages = static_cast<char*>(
        ::mmap(nullptr, 4 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    const auto start = std::bit_cast<Address>(pages);
    std::vector<char> expected(4 * page);
    for (const auto place : {page + 1, 3 * page}) pages[place] = expected[place] = 'x';

    EXPECT_EQ(fetch_array<char>(own.memory, start, 4 * page), expected);
    EXPECT_EQ(PageMap(own.process).touched(start, start + 4 * page),
              (std::vector{start + page, start + 3 * page}));
    pages[0] = 'y';
    EXPECT_EQ(fetch<char>(own.memory, start), 'y');
    ::munmap(pages, 4 * page);
    EXPECT_EQ(fetch<char>(own.memory, start), 0);
}

TEST(OpenMpi, TagsNameCollectives) {
    using open_mpi::collective_of;
    EXPECT_EQ(collective_of(0, 4), "");
    EXPECT_EQ(collective_of(open_mpi::any_tag, 4), "");
    EXPECT_EQ(collective_of(-16, 5), "barrier");
    EXPECT_EQ(collective_of(-24, 3), "scatter");
    EXPECT_EQ(collective_of(-24, 4), "scan");
    EXPECT_EQ(collective_of(-26, 3), "nonblocking");
    EXPECT_EQ(collective_of(-(1 << 30) - 5, 5), "neighbor");
    EXPECT_EQ(collective_of(INT32_MIN, 5), "internal");
}

TEST(Messages, ALongListKeepsWhatIsAwaited) {
    Comm comm;
    for (int tag = 0; tag < 200; ++tag) comm.pending.push_back({.tag = tag / 2, .awaited = tag == 199});
    tidy_messages(comm);
    ASSERT_EQ(comm.pending.size(), max_listed_messages);
    EXPECT_EQ(comm.pending[0].tag, 99);
    EXPECT_EQ(comm.pending[2].tag, 1);
    EXPECT_TRUE(comm.is_partial);
}

}  // namespace
}  // namespace ranktop::comm
