#include "node/python/line_table.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace ranktop::python {
namespace {

using namespace std::string_view_literals;

TEST(LineTable, StepsMayGoBack) {
    constexpr auto table = "\x00\x01\x04\x7f\x00\x03\x06\xfe"sv;
    EXPECT_EQ(line_at(8, table, 10, -1), 10);
    EXPECT_EQ(line_at(8, table, 10, 2), 11);
    EXPECT_EQ(line_at(8, table, 10, 4), 141);
    EXPECT_EQ(line_at(8, table, 10, 500), 139);
}

TEST(LineTable, RangesMayHaveNoLine) {
    constexpr auto table = "\x04\x01\x02\x80\x02\xff"sv;
    EXPECT_EQ(line_at(10, table, 10, 2), 11);
    EXPECT_EQ(line_at(10, table, 10, 4), std::nullopt);
    EXPECT_EQ(line_at(10, table, 10, 6), 10);
    EXPECT_EQ(line_at(10, table, 10, 8), std::nullopt);
}

TEST(LineTable, LocationsGiveBackTheLinesThatWereEncoded) {
    EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint16_t, std::uint8_t>>& entries) {
        std::string table;
        std::vector<int> lines;  // By code unit.
        int last = 1;
        for (const auto& [line, size] : entries) {
            table.push_back(static_cast<char>(0x80 | 13 << 3 | size % 8));
            int bits = line < last ? (last - line) * 2 + 1 : (line - last) * 2;
            for (; bits >= 64; bits >>= 6) table.push_back(static_cast<char>(64 | (bits & 63)));
            table.push_back(static_cast<char>(bits));
            lines.insert(lines.end(), size % 8 + 1, last = line);
        }
        for (int unit = 0; unit < std::ssize(lines); ++unit)
            RC_ASSERT(line_at(12, table, 1, unit * 2).value_or(-1) == lines[unit]);
        RC_ASSERT(!line_at(12, table, 1, static_cast<int>(lines.size()) * 2).has_value());
    }));
}

TEST(LineTable, GarbageNeverGivesANegativeLine) {
    EXPECT_TRUE(rc::check([](const std::string& table, int first_line, std::int8_t offset) {
        for (const int minor : {6, 10, 11})
            RC_ASSERT(line_at(minor, table, first_line, offset).value_or(0) >= 0);
    }));
}

}  // namespace
}  // namespace ranktop::python
