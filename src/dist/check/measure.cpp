#include "dist/check/measure.hpp"

#include <algorithm>
#include <optional>

namespace ranktop::dist {
namespace {

using namespace std::chrono_literals;

/// What the leader asks of its peer: take so many bytes, then give so many. Giving none ends the test.
struct Exchange {
    int out = 0;
    int back = 0;
};

class Leader {
public:
    Leader(Post& post, const PairTask& task) : post_(post), task_(task) {}

    PairResult run() {
        PairResult result{.heard = time({.back = 1}).has_value()};  // The first message also connects.
        if (!result.heard) return result;
        result.latency = latency();
        result.bandwidth = bandwidth(&Exchange::out);
        if (!stalled_) result.bandwidth = std::min(result.bandwidth, bandwidth(&Exchange::back));
        post_.send(Exchange{}, task_.peer, task_.tag);
        result.finished = !stalled_;
        return result;
    }

private:
    std::optional<Duration> time(Exchange exchange) {
        const auto began = Clock::now();
        auto& reply = post_.receive_bulk(exchange.back, task_.peer, task_.tag);
        auto& order = post_.send(exchange, task_.peer, task_.tag);
        auto& last = exchange.out > 0 ? post_.send_bulk(exchange.out, task_.peer, task_.tag) : order;
        stalled_ = !Post::wait_until([&] { return post_.is_done(last) && post_.is_done(reply); },
                                     began + task_.patience, Post::Pace::eager);
        return stalled_ ? std::nullopt : std::optional(Clock::now() - began);
    }

    // Here and below the best try counts: other work on the hosts only ever adds time.
    double latency() {
        auto best = task_.patience;
        const auto enough = Clock::now() + 100ms;
        for (int trip = 0; trip < 200 && !stalled_ && (trip < 5 || Clock::now() < enough); ++trip)
            best = std::min(best, time({.back = 1}).value_or(best));
        return to_seconds(best) / 2;
    }

    /// Messages grow until they take a while, so that a slow link is measured as quickly as a fast one.
    double bandwidth(int Exchange::* direction) {
        Exchange exchange{.back = 1};
        auto& bytes = exchange.*direction = 32 << 10;
        auto best = task_.patience;
        const auto enough = Clock::now() + 400ms;
        for (int tries = 0; tries < 6 && !stalled_ && (tries == 0 || Clock::now() < enough); ++tries) {
            best = std::min(best, time(exchange).value_or(best));
            if (best > 10ms || bytes == Post::max_bulk_bytes) continue;
            bytes *= 4;
            best = task_.patience;
            tries = -1;
        }
        return bytes / to_seconds(best);
    }

    Post& post_;
    const PairTask& task_;
    bool stalled_ = false;
};

PairResult follow(Post& post, const PairTask& task) {
    const auto arrives = [&](Post::Letter& letter) {
        return post.wait(letter, Clock::now() + task.patience, Post::Pace::eager);
    };
    PairResult result;
    while (true) {
        auto& order = post.receive(task.peer, task.tag);
        if (!arrives(order)) return result;
        result.heard = true;
        const auto [out, back] = order.read<Exchange>();
        result.finished = back == 0;
        if (result.finished || std::max(out, back) > Post::max_bulk_bytes) return result;
        if (out > 0 && !arrives(post.receive_bulk(out, task.peer, task.tag))) return result;
        if (!arrives(post.send_bulk(back, task.peer, task.tag))) return result;
    }
}

}  // namespace

PairResult measure_pair(Post& post, const PairTask& task) {
    return task.leads ? Leader(post, task).run() : follow(post, task);
}

}  // namespace ranktop::dist
