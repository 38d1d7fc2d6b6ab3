#include <gtest/gtest.h>

#include "target.hpp"

namespace ranktop::fuzz {
namespace {

struct Case {
    const Target* target;
    const Part* part;
};

std::vector<Case> cases() {
    std::vector<Case> all;
    for (const auto* target : Target::all()) {
        for (const auto& part : target->parts) all.push_back({target, &part});
    }
    return all;
}

std::string name_of(const testing::TestParamInfo<Case>& info) {
    return std::string(info.param.target->name).append("_").append(info.param.part->name);
}

class Parser : public testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(Fuzz, Parser, testing::ValuesIn(cases()), name_of);

// A seed that is no longer accepted would leave the fuzzer at the parser's door.
TEST_P(Parser, AcceptsItsSeedsAndSurvivesChangesToThem) {
    const auto [target, part] = GetParam();
    const auto seeds = part->seeds();
    ASSERT_FALSE(seeds.empty());
    Random random;  // NOLINT(bugprone-random-generator-seed): a test must repeat.
    for (const auto& seed : seeds) {
        EXPECT_TRUE(part->run(seed)) << testing::PrintToString(seed.substr(0, 200));
        for (int round = 0; round < 10; ++round) {
            auto changed = seed;
            target->mutation.change(changed, random);
            if (round % 5 == 0) changed.resize(random() % (changed.size() + 1));
            part->run(changed);
        }
    }
}

}  // namespace
}  // namespace ranktop::fuzz
