#include "analysis/hang/source_text.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/hang/loops.hpp"
#include "base/text.hpp"

namespace ranktop::hang {
namespace {

std::optional<long> rank_or_size(std::string_view name) {
    if (name == "size") return 4;
    return name == "comm.rank" ? std::optional(0L) : std::nullopt;
}

Loop loop_of(std::string_view lines) {
    const auto pieces = split(lines, '|');
    return Loop::parse(std::vector<std::string>(pieces.begin(), pieces.end()));
}

TEST(SourceText, FindsWhatAWithEnters) {
    using Names = std::vector<std::string_view>;
    const auto mixed = with_in("with self.a, open(x, y) as file, b as held: save({1: 2})");
    EXPECT_EQ(mixed.names, (Names{"a", "b"}));
    EXPECT_TRUE(mixed.has_body);
    EXPECT_EQ(with_in("with (a, b):").names, (Names{"a", "b"}));
    EXPECT_FALSE(with_in("with locks[1:][0]:").has_body);
    for (const auto* line : {"with (", "with :", "with ,)", "without = 1", "with make().lock:"})
        EXPECT_EQ(with_in(line).names, Names{}) << line;
}

TEST(SourceText, WorksOutAKeywordArgumentAsPythonWould) {
    const auto source_in = [](std::string_view line) {
        return keyword_argument(bare_code(line), "source", rank_or_size);
    };
    EXPECT_EQ(source_in("comm.recv(source = (comm.rank - 1) % size, tag=3)"), 3);
    EXPECT_EQ(source_in("comm.recv(buffer, source=1 + 2 * 3)  # source=9"), 7);
    for (const auto* line : {"comm.recv(source=left)", "f(source=size // 2)", "f(source=1 % 0)",
                             "f('source=1')", "source=1", "f(source=2000000000 * 2000000000 * 9)"})
        EXPECT_EQ(source_in(line), std::nullopt) << line;
}

TEST(SourceText, TellsMpi4pyFromSocketsAndThreads) {
    for (const auto* code :
         {"c.Barrier()", "x = self.comm.recv(source=1)", "c.allreduce(1)", "call mpi_bcast(a)", "req.wait()"})
        EXPECT_TRUE(peer_wait_in_code(code)) << code;
    for (const auto* code :
         {"sock.recv(10)", "event.wait()", "comm.Get_rank()", "Send(x)", "comm.send_later()", "MPI_Wtime()"})
        EXPECT_FALSE(peer_wait_in_code(code)) << code;
}

TEST(Loops, TellWaitingFromWork) {
    for (const auto* lines :
         {"while not os.path.exists(p):|n += 1|print('still # waiting')|time.sleep(1)",
          "while (!flag) usleep(10);", "while True:|if done.is_set(): break|waited += 0.5|sleep(0.5)"}) {
        const auto loop = loop_of(lines);
        EXPECT_TRUE(loop.sleeps && !loop.works && !loop.condition_works) << lines;
    }
    for (const auto* lines : {"while True:|step(model)|time.sleep(1)", "while x > 1:|x = x / 2",
                              "while True:|a @ b", "for (;;) {|a[i] = b;|}"})
        EXPECT_TRUE(loop_of(lines).works) << lines;
    EXPECT_TRUE(loop_of("while time.time() < end:|pass").timed);
    EXPECT_TRUE(loop_of("for (;;) {|}").unconditional);
    EXPECT_TRUE(loop_of("while not request.Test():|spins += 1").polls);
}

TEST(Loops, NameOnlyWhatIsInTheirText) {
    const auto piece =
        rc::gen::element<std::string>("while", "for", "if", " ", "(", ")", ":", "=", "+= 1", "++", "n", ".",
                                      "'", "\\", "#", ";", "{", "|", "source=", "%", "9", "in", "\xff");
    EXPECT_TRUE(rc::check([&] {
        const auto text = join(*rc::gen::container<std::vector<std::string>>(piece), "");
        const auto loop = loop_of(text);
        for (const auto& name : loop.counters) RC_ASSERT(text.contains(name));
        for (const auto& name : loop.tested) RC_ASSERT(text.contains(name));
        RC_ASSERT(text.contains("9") || !keyword_argument(text, "source", rank_or_size));
    }));
}

}  // namespace
}  // namespace ranktop::hang
