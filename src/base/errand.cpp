#include "base/errand.hpp"

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace ranktop {

struct Errand::State {
    std::mutex mutex;
    std::condition_variable ended;
    bool has_ended = false;
};

Errand::Errand(std::function<void()> work) : state_(std::make_shared<State>()) {
    try {
        std::thread([state = state_, work = std::move(work)] {
            work();
            const std::scoped_lock lock(state->mutex);
            state->has_ended = true;
            state->ended.notify_all();
        }).detach();
    } catch (const std::system_error&) {
        refused_ = true;
    }
}

bool Errand::wait(Deadline deadline) {
    std::unique_lock lock(state_->mutex);
    return !refused_ && state_->ended.wait_until(lock, deadline, [&] { return state_->has_ended; });
}

}  // namespace ranktop
