#include "node/profile/worker.hpp"

#include <sys/prctl.h>

#include <atomic>
#include <condition_variable>
#include <thread>

#include "node/target/thread.hpp"

namespace ranktop::profile {
namespace {

using namespace std::chrono_literals;

constexpr Duration max_rest = 1ms;
// We share a CPU with the job, and get it at once only while we ask for shorter turns than the job does.
constexpr Duration short_turn = 100us;

}  // namespace

struct Worker::Shared {
    explicit Shared(const Schedule& times) : schedule(times) {}

    void run() {
        ::prctl(PR_SET_TIMERSLACK, 1);
        const target::ShortTurns turns(short_turn);
        target::Seat seat;
        Subjects mine;
        Deadline rested;
        for (Slot slot = schedule.first(); fetch(mine, seat) && slot < schedule.end(); ++slot) {
            std::this_thread::sleep_until(std::max(schedule.due(slot), rested));
            const auto began = Clock::now();
            slot = std::max(slot, schedule.oldest_at(began));
            if (slot >= schedule.end()) break;
            visit(mine, [&](Subject& subject) { subject.sample(slot, seat); });
            // However high the rate, the job runs between two samples. The scheduler leaves it half of its
            // CPU.
            const auto ended = Clock::now();
            rested = ended + std::min((ended - began) / 2, max_rest);
        }
    }

    /// Waits for as long as there is no lease. False once the worker is dismissed.
    bool fetch(Subjects& mine, target::Seat& seat) {
        std::unique_lock lock(mutex);
        changed.wait(lock, [this] { return dismissed || Clock::now() < lease_end; });
        if (dismissed || mine == subjects) return !dismissed;
        mine = subjects;
        lock.unlock();
        visit(mine, [&](Subject& subject) { subject.warm_up(seat); });
        return true;
    }

    void visit(const Subjects& mine, auto read) {
        for (const auto& subject : mine) {
            reading_since = Clock::now();
            reading = subject.get();
            read(*subject);
        }
        reading = nullptr;
    }

    Schedule schedule;
    std::atomic<const Subject*> reading = nullptr;
    std::atomic<Clock::time_point> reading_since;

    std::mutex mutex;
    std::condition_variable changed;
    Subjects subjects;
    Deadline lease_end;
    bool dismissed = false;
};

Result<std::unique_ptr<Worker>> Worker::start(const Schedule& schedule) {
    auto shared = std::make_shared<Shared>(schedule);
    RANKTOP_LET(thread, target::start_thread([shared] { shared->run(); }));
    thread.detach();
    return std::unique_ptr<Worker>(new Worker(std::move(shared)));
}

Worker::~Worker() {
    const std::scoped_lock lock(shared_->mutex);
    shared_->dismissed = true;
    shared_->subjects.clear();
    shared_->changed.notify_one();
}

void Worker::assign(Subjects subjects, Deadline lease_end) {
    const std::scoped_lock lock(shared_->mutex);
    shared_->subjects = std::move(subjects);
    shared_->lease_end = lease_end;
    shared_->changed.notify_one();
}

const Subject* Worker::stuck_on(Clock::time_point time) const {
    const auto* subject = shared_->reading.load();
    return shared_->reading_since.load() < time ? subject : nullptr;
}

}  // namespace ranktop::profile
