#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

Result<> run_verb(EventLoop& loop, const Options& options) {
    switch (options.verb) {
        case Options::Verb::once: return run_once(loop, options);
        case Options::Verb::jobs: return run_jobs(loop, options);
        case Options::Verb::demo: return run_demo(loop, options);
        default: break;
    }
    return run_live(loop, options);
}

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

int run(const Options& options) {
    // Before anything that the command would inherit.
    if (options.verb == Options::Verb::run) return become_readable_command(options.command);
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
    const auto outcome = run_verb(loop, options);
    if (!outcome && outcome.error().code == EPIPE) return 128 + SIGPIPE;
    if (ended_by != 0) return 128 + ended_by;
    if (!outcome) report(outcome.error());
    return outcome ? exit_done : exit_failed;
}

}  // namespace
}  // namespace ranktop::cli

int main(int count, char** arguments) {
    const auto options = ranktop::cli::parse_command_line(count, arguments);
    return options ? ranktop::cli::run(*options) : options.error();
}
