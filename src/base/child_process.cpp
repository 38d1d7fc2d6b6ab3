#include "base/child_process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>

#include "base/file_limit.hpp"
#include "base/text.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_captured_bytes = std::size_t{64} << 20;

struct Pipe {
    Fd read;
    Fd write;
};

Result<Pipe> make_pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
    return Pipe{Fd(ends[0]), Fd(ends[1])};
}

Result<Pipe> make_socket_pair() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return fail_errno("cannot make a socket");
    return Pipe{Fd(ends[0]), Fd(ends[1])};
}

Fd non_blocking(Fd descriptor) {
    ::fcntl(descriptor.get(), F_SETFL, O_NONBLOCK);
    return descriptor;
}

Result<int> spawn(const Command& command, std::array<int, 3> streams) {
    const auto& name = command.program.empty() ? command.words.front() : command.program;
    const auto program = name.contains('/') ? name : find_program(name);
    if (!program) return fail_errno("cannot run " + command.words.front(), ENOENT);

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (int target = 0; target < 3; ++target)
        ::posix_spawn_file_actions_adddup2(&actions, streams[target], target);

    // The child must not inherit the signals that we block or ignore.
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &none);
    ::posix_spawnattr_setsigdefault(&attributes, &all);
    ::posix_spawnattr_setflags(&attributes,
                               POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    std::optional<UsersFileLimit> limit;
    if (command.is_users) limit.emplace();
    int pid = 0;
    const int code =
        ::posix_spawn(&pid, program->c_str(), &actions, &attributes, c_strings(command.words).data(),
                      c_strings(command.environment.entries()).data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    if (code != 0) return fail_errno("cannot run " + command.words.front(), code);
    return pid;
}

/// Whether it runs, and has its own way to end on SIGTERM.
bool handles_termination(int pid) {
    const auto status = read_file("/proc/" + std::to_string(pid) + "/status", 1 << 16).value_or("");
    const auto has_it = [&](std::string_view mask) {
        const auto at = status.find(mask);
        return at != std::string::npos &&
               (std::strtoull(status.c_str() + at + mask.size(), nullptr, 16) >> (SIGTERM - 1) & 1) != 0;
    };
    return !status.contains("\nState:\tT") && (has_it("\nSigCgt:") || has_it("\nSigBlk:"));
}

/// srun takes up to half a minute to give up on a dead node. Killed before, it leaves its step in Slurm for
/// as long as the job runs. Those that were let finish earlier are reaped here, or killed if they overstay.
void let_finish(int pid) {
    static std::mutex mutex;
    static std::map<int, Deadline> finishing;
    const std::scoped_lock lock(mutex);
    std::erase_if(finishing, [](const auto& child) { return ::waitpid(child.first, nullptr, WNOHANG) != 0; });
    for (const auto& [earlier, deadline] : finishing) {
        if (Clock::now() > deadline) ::kill(-earlier, SIGKILL);
    }
    finishing.emplace(pid, Clock::now() + 2min);
}

enum class Read { more, end };

Read read_some(const Fd& source, const std::function<void(std::string_view)>& handler) {
    std::array<char, 65536> buffer;
    const ssize_t count = ::read(source.get(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return Read::more;
    if (count <= 0) return Read::end;
    if (handler) handler({buffer.data(), static_cast<std::size_t>(count)});
    return Read::more;
}

}  // namespace

Result<std::unique_ptr<ChildProcess>> ChildProcess::start(EventLoop& loop, const Command& command,
                                                          Handlers handlers) {
    RANKTOP_LET(input, command.one_socket ? Result<Pipe>() : make_pipe());
    RANKTOP_LET(output, command.one_socket ? make_socket_pair() : make_pipe());
    RANKTOP_LET(errors, make_pipe());
    const auto& childs_input = command.one_socket ? output.write : input.read;
    RANKTOP_LET(pid, spawn(command, {childs_input.get(), output.write.get(), errors.write.get()}));

    std::unique_ptr<ChildProcess> child(new ChildProcess(loop, std::move(handlers)));
    child->pid_ = pid;
    if (!command.one_socket) child->input_ = non_blocking(std::move(input.write));
    child->output_ = non_blocking(std::move(output.read));
    child->errors_ = non_blocking(std::move(errors.read));
    child->input_end_ = (command.one_socket ? child->output_ : child->input_).get();
    child->output_watch_ =
        loop.when_readable(child->output_.get(), [self = child.get()] { self->read_output(); });
    child->errors_watch_ =
        loop.when_readable(child->errors_.get(), [self = child.get()] { self->read_errors(); });
    return child;
}

ChildProcess::~ChildProcess() {
    terminate();
    wait(Clock::now() + 200ms);
    if (reap()) return;
    if (handles_termination(pid_)) {
        let_finish(pid_);
        return;
    }
    ::kill(-pid_, SIGKILL);
    wait(Clock::now() + 50ms);
}

void ChildProcess::send(std::shared_ptr<const std::string> bytes) {
    if (input_end_ < 0) return;
    unsent_.push_back(std::move(bytes));
    if (unsent_.size() > 1) return;
    write_input();
    if (!unsent_.empty()) input_watch_ = loop_.when_writable(input_end_, [this] { write_input(); });
}

void ChildProcess::close_input() {
    input_watch_.cancel();
    if (std::exchange(input_end_, -1) == output_.get()) ::shutdown(output_.get(), SHUT_WR);
    input_.close();
    unsent_.clear();
}

void ChildProcess::close_errors() {
    errors_watch_.cancel();
    errors_.close();
}

void ChildProcess::terminate() {
    close_input();
    if (!reap()) ::kill(-pid_, SIGTERM);
}

void ChildProcess::wait(Deadline deadline) {
    for (auto pause = 50us; !reap() && Clock::now() < deadline;) {
        // The end of its output comes just before its exit, and is the only thing here that wakes us.
        pollfd output{.fd = output_.get(), .events = POLLIN};
        ::poll(&output, 1, std::min(milliseconds_until(deadline), 10));
        if (read_some(output_, {}) != Read::end) continue;
        std::this_thread::sleep_for(pause);
        pause = std::min(pause * 2, 5000us);
    }
}

void ChildProcess::write_input() {
    while (!unsent_.empty()) {
        const auto rest = std::string_view(*unsent_.front()).substr(sent_of_first_);
        const ssize_t count = ::write(input_end_, rest.data(), rest.size());
        if (count < 0) {
            if (errno != EAGAIN && errno != EINTR) close_input();
            return;
        }
        sent_of_first_ += count;
        if (sent_of_first_ < unsent_.front()->size()) continue;
        unsent_.pop_front();
        sent_of_first_ = 0;
    }
    input_watch_.cancel();
}

void ChildProcess::read_output() {
    if (read_some(output_, handlers_.on_output) == Read::end) await_exit(200us);
}

void ChildProcess::read_errors() {
    if (read_some(errors_, handlers_.on_errors) == Read::end) errors_watch_.cancel();
}

// Polls, because SIGCHLD would wake every child's watch and old kernels have no pidfd. The end of the error
// stream is not awaited: an ssh master that stays in the background keeps it open.
void ChildProcess::await_exit(Duration pause) {
    if (!reap()) {
        output_watch_ =
            loop_.at(Clock::now() + pause, [this, pause] { await_exit(std::min<Duration>(pause * 2, 1s)); });
        return;
    }
    output_watch_.cancel();
    read_errors();
    errors_watch_.cancel();
    if (handlers_.on_exit) handlers_.on_exit(*status_);
}

bool ChildProcess::reap() {
    int status = 0;
    if (!status_ && ::waitpid(pid_, &status, WNOHANG) != 0) {
        status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return status_.has_value();
}

Result<CommandResult> run_command(EventLoop& loop, const Command& command, Deadline deadline) {
    CommandResult result;
    bool exited = false;
    const auto append_to = [](std::string& text) {
        return [&text](std::string_view bytes) { text += bytes.substr(0, max_captured_bytes - text.size()); };
    };
    const auto on_exit = [&](int status) {
        result.status = status;
        exited = true;
    };
    RANKTOP_LET(child, ChildProcess::start(loop, command,
                                           {append_to(result.output), append_to(result.errors), on_exit}));
    child->close_input();
    if (!loop.run_until([&] { return exited; }, deadline))
        return fail_errno(command.words.front(), ETIMEDOUT);
    return result;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

std::optional<std::string> find_program(std::string_view name) {
    const char* path = std::getenv("PATH");
    for (const auto folder : split_words(path == nullptr ? "/usr/bin:/bin" : path, ":")) {
        auto file = std::string(folder).append("/").append(name);
        // The current folder may be one in which anybody can leave a program called squeue.
        if (folder.starts_with('/') && ::access(file.c_str(), X_OK) == 0 && !real_path_of_file(file).empty())
            return file;
    }
    return std::nullopt;
}

}  // namespace ranktop
