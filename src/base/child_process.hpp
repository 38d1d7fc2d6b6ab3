#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"
#include "base/event_loop.hpp"

namespace ranktop {

struct Command {
    std::vector<std::string> words;
    Environment environment = Environment::of_this_process();
    std::string program;      ///< The file to run, where that is not what PATH gives for the first word.
    bool is_users = false;    ///< Whether the user wrote it. It then gets the user's limit on open files.
    bool one_socket = false;  ///< Whether input and output share a socket, which saves us a descriptor.
};

/// A child on pipes, driven by the event loop. It has a session of its own, so it can neither prompt on our
/// terminal nor get the signals that keys send.
class ChildProcess {
public:
    /// None of these may destroy the child.
    struct Handlers {
        std::function<void(std::string_view)> on_output;
        std::function<void(std::string_view)> on_errors;
        /// Gets the exit code, or 128 plus the signal, once all output has been handed over.
        std::function<void(int)> on_exit;
    };

    static Result<std::unique_ptr<ChildProcess>> start(EventLoop& loop, const Command& command,
                                                       Handlers handlers);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    /// Ends the child's process group if the child still runs.
    ~ChildProcess();

    [[nodiscard]] int pid() const { return pid_; }

    /// Queues bytes for its standard input. Many children may share them.
    void send(std::shared_ptr<const std::string> bytes);
    void close_input();
    void terminate();

    /// Frees the descriptor of its standard error, to which it can then no longer write.
    void close_errors();
    /// How many we hold for it.
    [[nodiscard]] int descriptors() const { return (input_ ? 1 : 0) + 1 + (errors_ ? 1 : 0); }

    /// Blocks, without the loop, until the child has exited or the deadline has passed. Output is dropped.
    void wait(Deadline deadline);

private:
    ChildProcess(EventLoop& loop, Handlers handlers) : loop_(loop), handlers_(std::move(handlers)) {}

    void write_input();
    void read_output();
    void read_errors();
    void await_exit(Duration pause);
    bool reap();

    EventLoop& loop_;
    Handlers handlers_;
    int pid_ = 0;
    std::optional<int> status_;
    Fd input_, output_, errors_;
    int input_end_ =
        -1;  ///< Where input is written: `input_`, or a socket in `output_`. Negative once closed.
    std::deque<std::shared_ptr<const std::string>> unsent_;
    std::size_t sent_of_first_ = 0;
    EventLoop::Watch input_watch_, output_watch_, errors_watch_;
};

struct CommandResult {
    int status = 0;
    std::string output;
    std::string errors;
};

/// Runs a command to its end while the loop goes on. Fails with ETIMEDOUT at the deadline.
Result<CommandResult> run_command(EventLoop& loop, const Command& command, Deadline deadline);

/// The list that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// The file that PATH gives for a program's name.
std::optional<std::string> find_program(std::string_view name);

}  // namespace ranktop
