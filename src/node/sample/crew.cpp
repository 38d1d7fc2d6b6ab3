#include "node/sample/crew.hpp"

#include <algorithm>

#include "node/target/thread.hpp"

namespace ranktop::sample {
namespace {

constexpr int max_waiting_workers = 64;
constexpr std::chrono::milliseconds stall_time{20};

}  // namespace

void Crew::add(Job job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
}

void Crew::add_with_thread(Job job) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    jobs_.push_front(std::move(job));
    if (workers_ < max_waiting_workers) hire();
}

void Crew::run(int workers, Deadline deadline, Duration patience) {
    const target::ShortTurns turns;
    std::unique_lock lock(mutex_);
    last_progress_ = Clock::now();
    for (int i = 0; i < workers; ++i) hire();
    while (!jobs_.empty() || active_jobs_ > 0) {
        const auto now = Clock::now();
        if (now >= deadline || (jobs_.empty() && now - last_progress_ >= patience)) break;
        if (!jobs_.empty() && (workers_ == 0 || now - last_progress_ >= stall_time)) {
            // Many targets may be stuck at once, so the crew doubles.
            const auto wanted = std::clamp<std::size_t>(active_jobs_, 1, jobs_.size());
            for (std::size_t i = 0; i < wanted; ++i) hire();
        }
        all_done_.wait_until(lock, std::min(deadline, now + stall_time));
    }
    closed_ = true;
    jobs_.clear();
}

void Crew::hire() {
    auto thread = target::start_thread([crew = shared_from_this()] { crew->work(); });
    if (!thread) return;
    thread->detach();
    ++workers_;
}

void Crew::work() {
    std::unique_lock lock(mutex_);
    while (!jobs_.empty()) {
        auto job = std::move(jobs_.front());
        jobs_.pop_front();
        ++active_jobs_;
        last_progress_ = Clock::now();
        lock.unlock();
        job();
        job = nullptr;
        lock.lock();
        --active_jobs_;
        last_progress_ = Clock::now();
    }
    --workers_;
    const bool done = active_jobs_ == 0;
    lock.unlock();
    if (done) all_done_.notify_one();
}

}  // namespace ranktop::sample
