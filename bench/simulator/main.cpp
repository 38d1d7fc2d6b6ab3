// Stands in for squeue and srun, by the name under which it is run, and for the agents on all hosts of a job
// that it makes up. See docs/reference/scale.md.

#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <deque>
#include <fstream>

#include <fmt/core.h>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "simulator/made_up_agent.hpp"
#include "simulator/stencil.hpp"
#include "wire/lines.hpp"

namespace ranktop::simulator {
namespace {

/// Hosts take turns among so many, each of which has its own luck with stacks.
constexpr int most_agents = 125;
constexpr std::size_t bytes_per_write = 32 << 10;

double cpu_seconds_of_viewer() {
    clockid_t clock{};
    timespec time{};
    if (::clock_getcpuclockid(::getppid(), &clock) == 0) ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

class Step {
public:
    explicit Step(Plan plan) : plan_(std::move(plan)), log_(plan_.log) {
        for (int seed = 0; seed < std::clamp(plan_.hosts / 10, 1, most_agents); ++seed)
            agents_.emplace_back(plan_, seed, std::nullopt);
        agents_.emplace_back(plan_, most_agents, plan_.culprit() % ranks_per_host);
    }

    Result<> run() {
        for (int host = 0; host < plan_.hosts; ++host) {
            const auto name = host_name(host);
            RANKTOP_TRY(say(host, fmt::format("{}!here {}\n", wire::line_mark, name)));
            RANKTOP_TRY(say(host, wire::to_lines(wire::encode(HostIdentity{name, "machine of " + name}))));
        }
        RANKTOP_TRY(flush());
        while (const auto request = next_request()) RANKTOP_TRY(answer(*request));
        return {};
    }

private:
    /// The newest, as an agent skips those that have queued up.
    std::optional<wire::Request> next_request() {
        std::optional<wire::Request> newest;
        std::array<char, 65536> bytes{};
        while (!newest) {
            const auto count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
            if (count <= 0) break;
            lines_.feed({bytes.data(), static_cast<std::size_t>(count)}, [&](std::string_view line) {
                const auto message = messages_.add(line).value_or(std::nullopt);
                const auto request = wire::decode_request(message.value_or(""));
                if (!request || request->sequence <= sequence_) return;
                sequence_ = request->sequence;
                newest = *request;
            });
        }
        return newest;
    }

    /// The line in the log has the viewer's CPU time when it asked, so that of the next shows what the look
    /// cost.
    Result<> answer(const wire::Request& request) {
        const auto cpu_seconds = cpu_seconds_of_viewer();
        const auto age = Clock::now() - started_;
        const int culprits_host = plan_.course == Plan::Course::hung ? plan_.culprit() / ranks_per_host : -1;
        std::vector<Stencil> stencils;
        stencils.reserve(agents_.size());
        for (auto& agent : agents_) stencils.emplace_back(agent.answer(request, age));
        sent_bytes_ = 0;
        for (int host = 0; host < plan_.hosts; ++host) {
            auto& stencil = host == culprits_host ? stencils.back() : stencils[host % (stencils.size() - 1)];
            RANKTOP_TRY(say(host, wire::to_lines(stencil.filled(host * ranks_per_host, plan_.size()))));
        }
        RANKTOP_TRY(flush());
        const auto* kind = request.extras.evidence ? "evidence" : "plain";
        log_ << fmt::format("{} {:.3f} {:.4f} {}\n", request.keys.empty() ? "search" : kind, to_seconds(age),
                            cpu_seconds, sent_bytes_ / plan_.hosts)
             << std::flush;
        return {};
    }

    /// With srun's label on each line.
    Result<> say(int task, std::string_view lines) {
        const auto label = fmt::format("{:>{}}: ", task, std::to_string(plan_.hosts - 1).size());
        while (!lines.empty()) {
            const auto length = lines.find('\n') + 1;
            unsent_.append(label).append(lines.substr(0, length));
            lines.remove_prefix(length);
        }
        return unsent_.size() < bytes_per_write ? Result<>() : flush();
    }

    Result<> flush() {
        RANKTOP_TRY(write_all(STDOUT_FILENO, unsent_));
        sent_bytes_ += unsent_.size();
        unsent_.clear();
        return {};
    }

    Plan plan_;
    std::ofstream log_;
    std::deque<MadeUpAgent> agents_;  ///< The last is that of the culprit's host.
    Clock::time_point started_ = Clock::now();
    wire::LineSplitter lines_;
    wire::MessageJoiner messages_;
    std::uint64_t sequence_ = 0;
    std::string unsent_;
    std::size_t sent_bytes_ = 0;
};

Result<> run(std::string_view program) {
    RANKTOP_LET(plan, Plan::from_environment());
    if (program == "srun") return Step(std::move(plan)).run();
    if (program != "squeue") return fail("it must be run by the name srun or squeue");
    return write_all(STDOUT_FILENO, fmt::format("{0}|{0}|{1}|user|RUNNING|sim[000000-{2:06}]|None|train\n",
                                                job_number, ::geteuid(), plan.hosts - 1));
}

}  // namespace
}  // namespace ranktop::simulator

int main(int /*count*/, char** arguments) {
    const auto outcome = ranktop::simulator::run(ranktop::base_name(arguments[0]));
    if (!outcome) fmt::print(stderr, "simulator: {}\n", outcome.error().cause);
    return outcome ? 0 : 1;
}
