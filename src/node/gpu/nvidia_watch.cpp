#include "node/gpu/nvidia_watch.hpp"

#include <algorithm>

#include "node/gpu/nvidia_reader.hpp"

namespace ranktop::gpu {
namespace {

using namespace std::chrono_literals;

// Starting the library wakes every GPU that no one uses.
constexpr Duration first_patience = 1500ms;
constexpr Duration patience = 100ms;
/// How long the last figures stand in for a read that is under way.
constexpr Duration max_delay = 2s;
constexpr Duration max_first_delay = 1s;
constexpr Duration pause_without_driver = 30s;
/// The job's own calls wait for the driver's locks while we hold them.
constexpr int pause_per_read_time = 10;
constexpr Duration max_pause = 2s;

}  // namespace

/// Belongs to the errand while there is one.
struct NvidiaWatch::Work {
    void run() {
        if (!reader) {
            const auto nvml = Nvml::load();
            reading = {.problem = nvml ? std::nullopt : std::optional(nvml.error())};
            pause = pause_without_driver;
            if (!nvml || !*nvml) return;
            reader.emplace(**nvml, job_start);
        }
        const auto start = Clock::now();
        reading = reader->read();
        pause = std::min((Clock::now() - start) * pause_per_read_time, max_pause);
    }

    Duration job_start{};
    std::optional<NvidiaReader> reader;
    Reading reading;
    Duration pause{};
};

NvidiaWatch::NvidiaWatch(Duration job_start) : work_(std::make_shared<Work>()) {
    work_->job_start = job_start;
}

const Reading& NvidiaWatch::look(Duration max_age, Deadline deadline) {
    const auto now = Clock::now();
    const auto collect = [&](Deadline until) {
        if (!errand_ || !errand_->wait(until)) return;
        errand_.reset();
        reading_ = std::move(work_->reading);
        pause_ = work_->pause;
        has_answered_ = true;
    };
    collect(now);
    if (!errand_ && (!started_ || now - *started_ >= std::max(max_age, pause_))) {
        started_ = now;
        errand_.emplace([work = work_] { work->run(); });
        collect(std::min(deadline, now + (has_answered_ ? patience : first_patience)));
    }
    if (errand_ && errand_->was_refused()) {
        errand_.reset();
        reading_ = {.problem = Error{.cause = "no thread could be started to read the GPUs",
                                     .remedy = "check the limit on processes",
                                     .code = EAGAIN}};
    }
    if (errand_ && Clock::now() - *started_ >= (has_answered_ ? max_delay : max_first_delay)) note_silence();
    return reading_;
}

void NvidiaWatch::note_silence() {
    for (auto& device : reading_.devices) {
        auto faults = std::move(device.gpu.faults);
        device = without_figures(std::move(device));
        device.gpu.faults = std::move(faults);
    }
    reading_.problem =
        Error{.cause = "NVIDIA's driver does not answer",
              .remedy = "if this lasts, a GPU has probably failed: see whether nvidia-smi hangs too",
              .code = ETIMEDOUT};
}

}  // namespace ranktop::gpu
