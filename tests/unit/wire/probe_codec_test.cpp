#include "wire/probe_codec.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/json_reader.hpp"

namespace ranktop::wire {
namespace {

TEST(ProbeCodec, AnAnswerArrivesWholeAndADamagedOneIsRefusedOrStillValid) {
    EXPECT_TRUE(rc::check([](const std::string& text, char noise) {
        auto ranks = Fact::list();
        ranks.add(Fact::record(
            {{"limits", Fact::record({{text, Fact::record({{"soft", 8192}, {"hard", text}})}})}}));
        const ProbeAnswer answer{Fact::record({{"ranks", ranks}, {"debug", true}}), 1.5};
        auto bytes = encode(answer);
        RC_ASSERT(decode_probe_answer(bytes).value().facts.json() == answer.facts.json());
        RC_ASSERT(!decode_probe_answer(bytes.substr(0, bytes.size() - 1)));
        bytes[*rc::gen::inRange<std::size_t>(0, bytes.size())] = noise;
        if (const auto damaged = decode_probe_answer(bytes))
            RC_ASSERT(JsonDocument::parse(damaged->facts.json()).has_value());
    }));
}

}  // namespace
}  // namespace ranktop::wire
