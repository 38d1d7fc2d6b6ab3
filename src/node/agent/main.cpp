// The agent: one per host, speaking over its standard streams until they close.
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>
#include <tuple>

#include "base/errand.hpp"
#include "base/fd.hpp"
#include "node/agent/agent.hpp"
#include "node/discover/this_host.hpp"
#include "wire/codec.hpp"
#include "wire/dismissal.hpp"
#include "wire/lines.hpp"

namespace ranktop::agent {
namespace {

using namespace std::chrono_literals;

// A viewer that was cut off never closes our input. One that was only suspended starts a new agent.
constexpr auto max_idle_time = 2h;

class RequestReader {
public:
    explicit RequestReader(const HostIdentity& host) : dismissal_(wire::dismissal_of(host.machine)) {}

    /// Waits for a request and gives the newest, skipping any that queued up. Nothing when it is time to
    /// exit.
    std::optional<wire::Request> next() {
        std::optional<wire::Request> newest;
        pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
        while (::poll(&input, 1, newest ? 0 : milliseconds_until(Clock::now() + max_idle_time)) != 0) {
            std::array<char, 16384> buffer;
            const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
            if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
            if (count <= 0) return std::nullopt;
            lines_.feed({buffer.data(), static_cast<std::size_t>(count)}, [&](std::string_view line) {
                is_dismissed_ = is_dismissed_ || line == dismissal_;
                const auto message = messages_.add(line);
                if (!message || !*message) return;
                auto request = wire::decode_request(**message);
                // srun and clush give all agents a request that is repeated for one that came late.
                if (request && std::exchange(last_sequence_, request->sequence) != request->sequence)
                    newest = std::move(*request);
            });
            if (is_dismissed_) break;
        }
        return is_dismissed_ ? std::nullopt : newest;
    }

private:
    std::string dismissal_;
    bool is_dismissed_ = false;
    std::optional<std::uint64_t> last_sequence_;
    wire::LineSplitter lines_;
    wire::MessageJoiner messages_;
};

/// Under srun we share the job's memory limit, and must be the one to go if it is reached.
void yield_to_the_job() {
    if (const auto file = Fd::open("/proc/self/oom_score_adj", O_WRONLY))
        std::ignore = write_all(file->get(), "1000");
}

/// The main thread may be stuck in the kernel when the viewer goes.
void exit_when_input_closes() {
    const Errand sentry([] {
        pollfd input{.fd = STDIN_FILENO, .events = POLLRDHUP};
        while (::poll(&input, 1, -1) <= 0) {
        }
        ::_exit(0);
    });
}

/// Each thread that has ever read beside others leaves a heap behind, which the C library would keep at its
/// largest size.
class HeapTrimmer {
public:
    HeapTrimmer() {
        // Left alone, both rise to the size of the largest block that has been freed.
        ::mallopt(M_MMAP_THRESHOLD, slack);
        ::mallopt(M_TRIM_THRESHOLD, slack);
    }

    void trim_if_due() {
        if (Clock::now() < due_) return;
        ::malloc_trim(0);
        due_ = Clock::now() + interval;
    }

private:
    static constexpr int slack = 256 << 10;
    static constexpr Duration interval = 10s;
    Deadline due_ = Clock::now() + interval;
};

[[noreturn]] void serve() {
    ::prctl(PR_SET_NAME, "ranktop-agent");
    yield_to_the_job();
    raise_open_file_limit();
    exit_when_input_closes();
    // Suspended in the middle of a stop, we would hold a thread of the job's.
    std::signal(SIGTSTP, SIG_IGN);

    const auto send = [](const std::string& message) {
        return write_all(STDOUT_FILENO, wire::to_lines(message)).has_value();
    };
    const auto host = discover::identify_this_host();
    Agent agent(host);
    RequestReader requests(host);
    wire::ReplyEncoder encoder;
    HeapTrimmer heaps;
    for (bool connected = send(wire::encode(host)); connected;) {
        const auto request = requests.next();
        connected = request && send(encoder.encode(agent.answer(*request)));
        // It locks the heaps, for which a profiler that holds a thread must not have to wait.
        if (connected && request->profile.empty()) heaps.trim_if_due();
    }
    // No destructors: a thread may be stuck on a target or a mount, and the kernel releases all that we hold.
    ::_exit(0);
}

}  // namespace
}  // namespace ranktop::agent

int main() {
    ranktop::agent::serve();
}
