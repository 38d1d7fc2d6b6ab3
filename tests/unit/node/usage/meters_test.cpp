#include <arpa/inet.h>
#include <linux/filter.h>
#include <sys/mman.h>

#include <cstring>

#include <gtest/gtest.h>

#include "node/child.hpp"
#include "node/usage/pss_meter.hpp"
#include "node/usage/tree_meter.hpp"

namespace ranktop::usage {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t megabyte = 1 << 20;

void burn(Duration time) {
    while (procfs::cpu_time(::getpid()) < time) {
    }
}

void say(const std::string& line) {
    std::ignore = write_all(STDOUT_FILENO, line + "\n");
}

void await_line() {
    char letter = 0;
    std::ignore = ::read(STDIN_FILENO, &letter, 1);
}

TEST(TreeMeter, CountsChildrenThatLivedBetweenTwoLooks) {
    Child child([] {
        await_line();
        for (int i = 0; i < 4; ++i) {
            if (::fork() == 0) {
                burn(50ms);
                ::_exit(0);
            }
            ::wait(nullptr);
        }
        say("done");
        await_line();
    });
    TreeMeter meter;
    const std::vector members{child.id()};
    const auto before = meter.measure(members).value();
    child.send_line();
    ASSERT_EQ(child.read_line(), "done");
    const auto after = meter.measure(members).value();
    EXPECT_GE(after.cpu_ms - before.cpu_ms, 180);
    EXPECT_LT(after.cpu_ms - before.cpu_ms, 400);
    EXPECT_EQ(after.thread_count, 1);
}

TEST(TreeMeter, GivesNothingForAnotherProcessWithThePid) {
    Child child(await_line);
    auto id = child.id();
    EXPECT_TRUE(TreeMeter().measure(std::vector{id}));
    --id.start_time;
    EXPECT_FALSE(TreeMeter().measure(std::vector{id}));
}

/// Both ends of a connection over loopback.
std::pair<int, int> connect_to_self() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    const int server = ::socket(AF_INET, SOCK_STREAM, 0);
    const int client = ::socket(AF_INET, SOCK_STREAM, 0);
    if (::bind(server, any, size) != 0 || ::listen(server, 1) != 0 ||
        ::getsockname(server, any, &size) != 0 || ::connect(client, any, size) != 0)
        ::_exit(1);
    return {client, ::accept(server, nullptr, nullptr)};
}

ProcessUsage evidence_of(const Child& child, TreeMeter& meter) {
    TcpTraffic traffic;
    meter.measure(std::vector{child.id()});
    return meter.evidence({.pid = child.pid(), .threads = {{.tid = child.pid()}}}, traffic).at(0);
}

TEST(TreeMeter, APeerThatGetsNoPacketsIsStalledAndOneThatReadsNothingIsNot) {
    Child child([] {
        const auto [full, unread] = connect_to_self();
        const auto [sender, deaf] = connect_to_self();
        for (const std::string data(megabyte, 'x');
             ::send(full, data.data(), data.size(), MSG_DONTWAIT) > 0;) {
        }
        ::usleep(800'000);  // For two probes of the closed window.
        say("full");
        await_line();
        sock_filter drop_all{.code = BPF_RET | BPF_K};
        const sock_fprog filter{1, &drop_all};
        ::setsockopt(deaf, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
        ::send(sender, "x", 1, 0);
        await_line();
    });
    ASSERT_EQ(child.read_line(), "full");
    TreeMeter meter;
    EXPECT_TRUE(evidence_of(child, meter).stalled_peers.empty());
    child.send_line();
    EXPECT_TRUE(eventually(
        [&] { return evidence_of(child, meter).stalled_peers == std::vector<std::string>{"127.0.0.1"}; }));
}

TEST(TreeMeter, EvidenceCountsTheDataOnSockets) {
    Child child([] {
        const int client = connect_to_self().first;
        say("connected");
        await_line();
        ::send(client, std::string(1000, 'x').data(), 1000, 0);
        await_line();
    });
    ASSERT_EQ(child.read_line(), "connected");
    TreeMeter meter;
    const auto look = [&] { return evidence_of(child, meter); };
    const auto before = look();
    ASSERT_TRUE(before.socket_bytes);
    ASSERT_EQ(before.threads.size(), 1);
    child.send_line();
    EXPECT_TRUE(eventually([&] { return look().socket_bytes == *before.socket_bytes + 2000; }));
    EXPECT_GE(look().threads.at(0).runs, before.threads[0].runs);
    EXPECT_GT(look().threads.at(0).cpu_us, before.threads[0].cpu_us);
    EXPECT_EQ(look().read_bytes, *before.read_bytes + 1);
}

TEST(PssMeter, SharedPagesCountOnce) {
    Child child([] {
        std::memset(
            ::mmap(nullptr, 64 * megabyte, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
            64 * megabyte);
        if (::fork() == 0) {
            ::prctl(PR_SET_PDEATHSIG, SIGKILL);
            say(std::to_string(::getpid()));
        }
        await_line();
    });
    const std::vector members{child.id(),
                              procfs::ProcessDir::open(std::stoi(child.read_line()))->stat()->id()};
    const auto rss = TreeMeter().measure(members)->rss_bytes;
    PssMeter meter;
    std::optional<std::uint64_t> pss;
    ASSERT_TRUE(eventually(
        [&] { return (pss = meter.measure({{members, rss}}, generous_deadline())[0]).has_value(); }));
    EXPECT_GT(rss, 128 * megabyte);
    EXPECT_GT(*pss, 64 * megabyte);
    EXPECT_LT(*pss, 80 * megabyte);
}

}  // namespace
}  // namespace ranktop::usage
