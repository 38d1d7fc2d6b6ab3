#pragma once

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "base/clock.hpp"
#include "node/procfs/process_dir.hpp"

namespace ranktop {

inline Deadline generous_deadline() {
    return Clock::now() + std::chrono::seconds(30);
}

inline bool eventually(const std::function<bool()>& condition) {
    for (const auto deadline = generous_deadline(); !condition();) {
        if (Clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return true;
}

/// A process with pipes for its input and output. It ends with this object.
class Child {
public:
    explicit Child(const std::function<void()>& body) {
        std::array<int, 2> input{};
        std::array<int, 2> output{};
        if (::pipe2(input.data(), O_CLOEXEC) != 0 || ::pipe2(output.data(), O_CLOEXEC) != 0) std::abort();
        const Fd its_input(input[0]);
        const Fd its_output(output[1]);
        input_ = Fd(input[1]);
        output_ = Fd(output[0]);
        pid_ = ::fork();
        if (pid_ < 0) std::abort();
        if (pid_ != 0) return;
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        ::dup2(its_input.get(), STDIN_FILENO);
        ::dup2(its_output.get(), STDOUT_FILENO);
        body();
        ::_exit(0);
    }

    static Child running(std::vector<std::string> command) {
        return Child([&] {
            std::vector<char*> words(command.size() + 1);
            for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
            ::execvp(words[0], words.data());
        });
    }

    ~Child() { end(); }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    void end() {
        if (std::exchange(ended_, true)) return;
        ::kill(pid_, SIGKILL);
        ::waitpid(pid_, nullptr, 0);
    }

    [[nodiscard]] int pid() const { return pid_; }
    [[nodiscard]] procfs::ProcessDir directory() const { return procfs::ProcessDir::open(pid_).value(); }
    [[nodiscard]] ProcessId id() const { return directory().stat().value().id(); }
    [[nodiscard]] char state() const { return directory().stat().value().state_letter; }
    [[nodiscard]] bool reaches(char letter) const {
        return eventually([&] { return state() == letter; });
    }

    bool send_line() { return write_all(input_.get(), "\n").has_value(); }

    /// Empty if none comes in time.
    std::string read_line(Deadline deadline = generous_deadline()) {
        std::string line;
        pollfd wanted{.fd = output_.get(), .events = POLLIN};
        for (char letter = 0; ::poll(&wanted, 1, milliseconds_until(deadline)) == 1 &&
                              ::read(output_.get(), &letter, 1) == 1 && letter != '\n';)
            line.push_back(letter);
        return line;
    }

private:
    int pid_ = 0;
    bool ended_ = false;
    Fd input_;
    Fd output_;
};

}  // namespace ranktop
