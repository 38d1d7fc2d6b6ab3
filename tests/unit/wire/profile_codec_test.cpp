#include "wire/profile_codec.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace ranktop::wire {
namespace {

ProfileBatch batch_of(const std::string& function, std::uint64_t count, std::int64_t time) {
    const Stack stack(
        {FrameRef({.function = "main", .file = "/a.py", .line = 3}), FrameRef({.function = function})});
    const ThreadBatch thread{7, "MainThread", true, {{stack, count, count / 2}}, {{stack, time, time / 2}}};
    return {.sent_at_us = time,
            .processes = {{.pid = 7, .rank_pid = 7, .tally = {count, 1, 2, 3}, .threads = {thread}}}};
}

TEST(ProfileCodec, BatchesArriveAsTheyWereSent) {
    std::optional<BatchEncoder> encoder;
    BatchDecoder decoder;
    EXPECT_TRUE(
        rc::check([&](const std::string& function, std::uint64_t count, std::int64_t time, bool restarts) {
            const auto batch = batch_of(function, count, time);
            if (restarts || !encoder) encoder.emplace();
            RC_ASSERT(decoder.decode(encoder->encode(batch)).value_or(ProfileBatch{}) == batch);
        }));
}

TEST(ProfileCodec, AStackIsSpeltOutOnce) {
    BatchEncoder encoder;
    const auto batch = batch_of(std::string(1000, 'f'), 1, 0);
    EXPECT_GT(encoder.encode(batch).size(), 1000U);
    EXPECT_LT(encoder.encode(batch).size(), 40U);
}

TEST(ProfileCodec, ACutBatchIsRefused) {
    const auto bytes = BatchEncoder().encode(batch_of("f", 1, 0));
    for (std::size_t size = 0; size < bytes.size(); ++size)
        EXPECT_FALSE(BatchDecoder().decode(bytes.substr(0, size)));
}

TEST(ProfileCodec, AnOrderMustHaveAPossibleRate) {
    ProfileOrder order{.plan = {.rate = 7, .mode = ProfileMode::gil}, .left_us = 5, .last = true};
    EXPECT_EQ(decode_profile_order(encode(order)), order);
    order.plan.rate = 0;
    EXPECT_FALSE(decode_profile_order(encode(order)));
}

}  // namespace
}  // namespace ranktop::wire
