#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <new>
#include <vector>

#include "cli/embedded.hpp"
#include "cli/flags/command_line.hpp"
#include "cli/output.hpp"
#include "fleet/agent_image.hpp"

namespace ranktop::cli {
namespace {

bool is_ignored(int signal) {
    struct sigaction action{};
    return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

/// Were one closed, a pipe to an agent could take its number and get our output.
void occupy_standard_descriptors() {
    for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
        if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
    }
}

int exit_code_of(const Result<int>& outcome) {
    if (outcome) return *outcome;
    if (outcome.error().code == EPIPE) return 128 + SIGPIPE;
    report(outcome.error());
    return outcome.error().code == bad_usage_code ? exit_bad_usage : exit_failed;
}

Result<int> run(std::span<const char* const> words) {
    if (words.size() == 3 && words[1] == fleet::be_agent_flag) {
        fleet::become_agent({.bytes = agent_image()}, words[2]);
        // It has said why. srun's word of a failure could overtake that.
        return exit_done;
    }
    RANKTOP_LET(invocation, parse_command_line(words));
    const auto& [verb, options] = invocation;
    if (verb == nullptr) return exit_done;
    if (verb->become != nullptr) return verb->become(options);
    occupy_standard_descriptors();
    // A pipe to an agent may close at any time, and children must be waited for whatever our parent chose.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
    EventLoop loop;
    int ended_by = 0;
    std::vector<EventLoop::Watch> watches;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (is_ignored(signal)) continue;  // As under nohup.
        watches.push_back(loop.on_signal(signal, [&, signal] {
            ended_by = signal;
            loop.stop();
        }));
    }
    const auto outcome = verb->run(loop, options);
    return ended_by == 0 || verb->ends_by_signal ? outcome : 128 + ended_by;
}

}  // namespace
}  // namespace ranktop::cli

int main(int count, char** arguments) {
    using namespace ranktop;
    try {
        return cli::exit_code_of(cli::run(std::span(arguments, count)));
    } catch (const std::bad_alloc&) {
        return cli::exit_code_of(
            fail("out of memory", "give it less input, or raise the limit of 'ulimit -v'"));
    }
}
