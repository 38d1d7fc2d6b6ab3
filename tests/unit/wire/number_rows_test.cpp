#include "wire/number_rows.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

namespace ranktop::wire {
namespace {

using Row = std::vector<std::uint64_t>;

/// Mostly like the one before, with some rows that are empty and some that are very long.
std::vector<Row> random_rows(std::mt19937_64& random) {
    std::vector<Row> rows;
    Row row;
    while (rows.size() < 3000) {
        if (random() % 5 == 0) row.resize(random() % 100 == 0 ? 9000 : random() % 40);
        for (auto& number : row) {
            if (row.size() > 40 || random() % 3 == 0)
                number = random() >> (row.size() > 40 ? 0 : random() % 64);
        }
        rows.push_back(row);
    }
    return rows;
}

TEST(NumberRows, GiveBackWhatWasAddedInAnyOrder) {
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
        std::mt19937_64 random(seed);
        const auto rows = random_rows(random);
        NumberRows stored;
        const auto holds = [&](std::size_t index) {
            return std::ranges::equal(rows[index], std::span(stored.at(index), rows[index].size()));
        };
        for (std::size_t index = 0; index < rows.size(); ++index) {
            stored.add(rows[index]);
            ASSERT_TRUE(holds(index)) << index;
        }
        std::vector<std::size_t> order(rows.size());
        std::iota(order.begin(), order.end(), 0);
        EXPECT_TRUE(std::ranges::all_of(order, holds));
        std::ranges::shuffle(order, random);
        for (const auto index : order) ASSERT_TRUE(holds(index) && holds(index - index % 2)) << index;
    }
}

}  // namespace
}  // namespace ranktop::wire
