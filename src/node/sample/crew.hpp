#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "base/clock.hpp"

namespace ranktop::sample {

/// Runs jobs that may block for ever in the kernel, where nothing can interrupt them. More threads take over
/// whenever those at work stall. Make it with `std::make_shared`.
class Crew : public std::enable_shared_from_this<Crew> {
public:
    /// It must own all that it uses, as it may outlive the caller.
    using Job = std::function<void()>;

    void add(Job job);

    /// Adds a job that mostly waits, and a thread for it unless there are many already. Jobs may call this.
    void add_with_thread(Job job);

    /// Returns when all jobs are done, at the deadline, or when for `patience` no job has begun or ended.
    /// Jobs that have not begun by then are dropped.
    void run(int workers, Deadline deadline, Duration patience);

private:
    void hire();
    void work();

    std::mutex mutex_;
    std::condition_variable all_done_;
    std::deque<Job> jobs_;
    int workers_ = 0;
    int active_jobs_ = 0;
    Clock::time_point last_progress_;
    bool closed_ = false;
};

}  // namespace ranktop::sample
