#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fleet/agent_image.hpp"
#include "fleet/host.hpp"
#include "wire/lines.hpp"

namespace ranktop::fleet {

/// One child process and the agents behind it: one for ssh, one per node for srun. It keeps their hosts up to
/// date.
class Link {
public:
    enum class Start {
        agent,            ///< The command is the agent itself.
        script_on_input,  ///< The command is a shell.
        script_as_tasks,  ///< The command runs the script on every host, and labels their lines.
    };

    struct Handlers {
        std::function<void(Link&, Host&)> on_greeting;  ///< The host has become `ready`.
        std::function<void(const Host&, const wire::Reply&)> on_reply;
    };

    /// The hosts become `connecting`.
    Link(EventLoop& loop, AgentImage& image, std::vector<Host*> hosts, Handlers handlers);
    Result<> start(const Command& command, Start how);

    [[nodiscard]] const std::vector<Host*>& hosts() const { return hosts_; }

    /// Lets go of a host, whose lines are ignored from now on.
    void drop(const Host& host);

    /// Whether the script has started on a host, which shows that the host is alive.
    [[nodiscard]] bool has_heard_from(const Host& host) const;
    [[nodiscard]] Clock::time_point last_progress() const { return last_progress_; }
    [[nodiscard]] bool ever_greeted() const { return ever_greeted_; }

    /// Sends a request to every agent that is ready.
    void ask(std::uint64_t sequence, std::shared_ptr<const std::string> lines);

    /// Tells one agent to exit, should it ever read again. The others of an srun go on.
    void dismiss(const Host& host);

    /// Tells the agents to exit. `wait` gives them time to, as only then does Slurm record a step as
    /// completed.
    void close();
    void wait(Deadline deadline);

private:
    struct Channel {
        Host* host = nullptr;
        wire::MessageJoiner messages;
    };

    void take_line(std::string_view line);
    void take_notice(Channel& channel, std::string_view notice);
    void take_message(Host& host, std::string_view message);
    void take_errors(std::string_view bytes);
    void take_exit(int status);

    EventLoop& loop_;
    AgentImage& image_;
    std::vector<Host*> hosts_;
    Handlers handlers_;
    Start how_ = Start::agent;
    wire::LineSplitter lines_;
    std::map<int, Channel> channels_;  ///< By task number.
    std::string errors_;
    bool agent_sent_ = false;
    bool ever_greeted_ = false;
    Clock::time_point last_progress_ = Clock::now();
    std::unique_ptr<ChildProcess> child_;
};

}  // namespace ranktop::fleet
