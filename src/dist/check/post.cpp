#include "dist/check/post.hpp"

#include <algorithm>
#include <thread>

namespace ranktop::dist {

using namespace std::chrono_literals;

Post::Letter& Post::receive(int peer, int tag) {
    auto& letter = letters_.emplace_back();
    letter.failed =
        mpi_.start_receive(letter.bytes.data(), sizeof letter.bytes, peer, tag, letter.request) != 0;
    return letter;
}

char* Post::bulk() {
    bulk_.resize(max_bulk_bytes, 'x');
    return bulk_.data();
}

Post::Letter& Post::send_bulk(int bytes, int peer, int tag) {
    auto& letter = letters_.emplace_back();
    letter.failed = mpi_.start_send(bulk(), bytes, peer, tag, letter.request) != 0;
    return letter;
}

Post::Letter& Post::receive_bulk(int bytes, int peer, int tag) {
    auto& letter = letters_.emplace_back();
    letter.failed = mpi_.start_receive(bulk(), bytes, peer, tag, letter.request) != 0;
    return letter;
}

bool Post::is_done(Letter& letter) {
    if (!letter.done && !letter.failed) letter.failed = mpi_.test(letter.request, letter.done) != 0;
    return letter.done && !letter.failed;
}

bool Post::wait(Letter& letter, Deadline deadline, Pace pace) {
    return wait_until([&] { return is_done(letter); }, deadline, pace);
}

bool Post::wait_until(const std::function<bool()>& done, Deadline deadline, Pace pace) {
    // Even an eager rank rests now and then, in case its peer needs the same CPU. An idle one asks in bursts,
    // as Open MPI looks at its sockets on only some calls.
    const Duration work = pace == Pace::eager ? 500us : 30us;
    const Duration rest = pace == Pace::eager ? 10us : 1000us;
    for (auto rested = Clock::now(); !done();) {
        const auto now = Clock::now();
        if (now >= deadline) return done();
        if (now - rested < work) continue;
        std::this_thread::sleep_for(rest);
        rested = Clock::now();
    }
    return true;
}

bool Post::wait_for_all(Deadline deadline) {
    return std::ranges::all_of(letters_, [&](Letter& letter) { return wait(letter, deadline, Pace::idle); });
}

}  // namespace ranktop::dist
