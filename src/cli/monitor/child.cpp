#include "cli/monitor/child.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>

#include "base/child_process.hpp"
#include "base/file_limit.hpp"

namespace ranktop::cli {
namespace {

// Slurm warns of a job's end with the last two.
constexpr std::array passed_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
constexpr std::uint64_t block_size = 512;

double seconds_of(timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

[[noreturn]] void become(char** words, int reader, const Fd& failure_pipe) {
    sigset_t none;
    sigemptyset(&none);
    std::signal(SIGPIPE, SIG_DFL);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    if (reader != 0) ::prctl(PR_SET_PTRACER, reader, 0, 0, 0);
    const UsersFileLimit limit;
    ::execvp(words[0], words);
    const int code = errno;
    std::ignore = ::write(failure_pipe.get(), &code, sizeof code);
    ::_exit(127);
}

}  // namespace

MonitoredChild::MonitoredChild(EventLoop& loop) : loop_(loop) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    for (const int signal : passed_signals) sigaddset(&wanted, signal);
    ::pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
    signals_ = Fd(::signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
    watch_ = loop_.when_readable(signals_.get(), [this] { take_signals(); });
}

Result<> MonitoredChild::start(const std::vector<std::string>& command, bool readable) {
    const auto subject = "cannot run " + command.front();
    std::array<int, 2> ends{};
    if (!signals_ || ::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno(subject);
    const Fd failures(ends[0]);
    Fd failure_pipe(ends[1]);
    auto words = c_strings(command);
    const int reader = readable ? ::getpid() : 0;
    started_ = Clock::now();
    pid_ = ::fork();
    if (pid_ < 0) return fail_errno(subject);
    if (pid_ == 0) become(words.data(), reader, failure_pipe);
    failure_pipe.close();
    int code = 0;
    if (::read(failures.get(), &code, sizeof code) != sizeof code) return {};
    ::waitpid(pid_, nullptr, 0);
    auto failure = fail_errno(subject, code);
    failure.error().remedy = "check the command after --";
    return failure;
}

void MonitoredChild::take_signals() {
    for (signalfd_siginfo info{}; ::read(signals_.get(), &info, sizeof info) == sizeof info;) {
        const auto signal = static_cast<int>(info.ssi_signo);
        // A key's signal has reached the whole process group, and a second Ctrl-C would cut a clean-up short.
        const bool is_from_key =
            info.ssi_code == SI_KERNEL && signal != SIGHUP && ::getpgid(pid_) == ::getpgrp();
        const bool is_its_own = std::cmp_equal(info.ssi_pid, pid_);
        if (signal != SIGCHLD && !is_from_key && !is_its_own && !ended_) ::kill(pid_, signal);
    }
    siginfo_t state{};
    if (!ended_ && (::waitid(P_PID, static_cast<id_t>(pid_), &state, WEXITED | WNOHANG | WNOWAIT) != 0 ||
                    state.si_pid != 0))
        ended_ = Clock::now();
}

CommandEnd MonitoredChild::wait() {
    loop_.run_until([this] { return !is_running(); });
    int status = 0;
    rusage usage{};
    ::wait4(pid_, &status, 0, &usage);
    return {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
            .seconds = to_seconds(ended_.value_or(Clock::now()) - started_),
            .cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
            .peak_rss_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024,
            .disk_read_bytes = static_cast<std::uint64_t>(usage.ru_inblock) * block_size,
            .disk_written_bytes = static_cast<std::uint64_t>(usage.ru_oublock) * block_size};
}

}  // namespace ranktop::cli
