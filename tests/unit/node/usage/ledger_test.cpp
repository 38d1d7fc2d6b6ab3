#include "node/usage/ledger.hpp"

#include <gtest/gtest.h>

namespace ranktop::usage {
namespace {

Account account(int pid, int parent, std::uint64_t own, std::uint64_t reaped = 0, std::uint64_t written = 0) {
    return {.id = {pid, 1},
            .parent = parent,
            .own_cpu_ns = own,
            .pooled = {.cpu_ns = reaped, .disk_written = written},
            .reaped_faults = reaped};
}

Spent total_after(const std::vector<std::vector<Account>>& looks) {
    Ledger ledger;
    for (const auto& look : looks) ledger.update(look);
    return ledger.total();
}

TEST(Ledger, AChildThatWasNeverSeenCounts) {
    EXPECT_EQ(total_after({{account(2, 1, 10)}, {account(2, 1, 15, 100)}}).cpu_ns, 115);
}

TEST(Ledger, AChildThatWasSeenCountsOnce) {
    const auto total =
        total_after({{account(2, 1, 10), account(3, 2, 60, 0, 7)}, {account(2, 1, 10, 100, 9)}});
    EXPECT_EQ(total, (Spent{.cpu_ns = 110, .disk_written = 9}));
}

TEST(Ledger, AChildThatEndsBetweenTwoReadsCountsOnce) {
    EXPECT_EQ(
        total_after({{account(2, 1, 10), account(3, 2, 60)}, {account(2, 1, 10)}, {account(2, 1, 10, 100)}})
            .cpu_ns,
        110);
}

TEST(Ledger, ABranchThatEndsAtOnceCountsOnce) {
    EXPECT_EQ(
        total_after({{account(2, 1, 10), account(3, 2, 20), account(4, 3, 30)}, {account(2, 1, 10, 55)}})
            .cpu_ns,
        65);
}

TEST(Ledger, AChildThatIsNeverWaitedForStaysCountedAndHidesNothing) {
    const auto total = total_after({{account(2, 1, 10), account(3, 2, 60, 0, 500)},
                                    {account(2, 1, 20, 0, 1)},
                                    {account(2, 1, 30, 0, 2)},
                                    {account(2, 1, 30, 5, 3)}});
    EXPECT_EQ(total, (Spent{.cpu_ns = 95, .disk_written = 503}));
}

TEST(Ledger, AReusedPidIsAnotherProcess) {
    auto second = account(3, 2, 5);
    second.id.start_time = 2;
    EXPECT_EQ(total_after({{account(2, 1, 10), account(3, 2, 60)}, {account(2, 1, 10, 60), second}}).cpu_ns,
              75);
}

}  // namespace
}  // namespace ranktop::usage
