#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "fleet/agent_image.hpp"
#include "fleet/host.hpp"
#include "wire/lines.hpp"

namespace ranktop::fleet {

/// One child process and the agents behind it: one for ssh, one per node for srun and clush. It keeps their
/// hosts up to date, until they start another attempt.
class Link {
public:
    struct Handlers {
        std::function<void(Host&)> on_greeting;  ///< The host has become `ready`.
        std::function<void(const Host&, const wire::Reply&)> on_reply;
        std::function<void()> on_failure;
    };

    /// The hosts must be `connecting`, all by one route.
    Link(EventLoop& loop, AgentImage& image, std::vector<Host*> hosts, Handlers handlers);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    /// `script` is null unless the command reads it from its input.
    Result<> start(const Command& command, std::shared_ptr<const std::string> script);

    [[nodiscard]] Route route() const { return route_; }
    [[nodiscard]] const std::vector<Host*>& hosts() const { return hosts_; }

    /// Takes out of `hosts` those that have started another attempt. Their lines are ignored in any case.
    void drop_departed();

    /// When a host last got a step further, or will have if the agent is still on its way to many.
    [[nodiscard]] Clock::time_point last_progress() const { return last_progress_; }
    [[nodiscard]] Clock::time_point last_asked() const { return last_asked_; }
    [[nodiscard]] bool ever_replied() const { return ever_replied_; }
    /// Whether a host is receiving the agent. Slurm would pass a signal on as SIGKILL, which can leave a
    /// file.
    [[nodiscard]] bool is_delivering() const;
    [[nodiscard]] ChildProcess& child() const { return *child_; }

    /// Sends a request to every agent that is ready.
    void ask(std::uint64_t sequence, std::shared_ptr<const std::string> lines);

    /// Tells one agent to exit, should it ever read again. The others of an srun go on.
    void dismiss(const Host& host);

    /// Tells the agents to exit. They should be given time to, as only then does Slurm record a step as
    /// completed.
    void close();

private:
    struct Channel {
        Host* host = nullptr;
        wire::MessageJoiner messages;
        std::string errors;
    };

    [[nodiscard]] Channel* channel_named(std::string_view name) const;
    Channel* channel_of(std::string_view line);
    void take_line(std::string_view line);
    void take_notice(Host& host, std::string_view notice);
    void take_message(Host& host, std::string_view message);
    void take_error_line(std::string_view line);
    void take_end_of(std::string_view names, int status, std::string_view line);
    void take_exit(int status);
    void fail(Host& host, Error error);
    void note_progress(Duration ahead = {});

    EventLoop& loop_;
    AgentImage& image_;
    std::vector<Host*> hosts_;
    Route route_;
    Handlers handlers_;
    wire::LineSplitter lines_;
    wire::LineSplitter error_lines_;
    std::deque<Channel> channels_;
    std::unordered_map<std::string, Channel*> by_name_;
    std::vector<Channel*> by_task_;
    std::string errors_;  ///< What the command itself has said.
    std::vector<const std::string*> parcels_sent_;
    bool ever_greeted_ = false;
    bool ever_replied_ = false;
    Clock::time_point last_progress_ = Clock::now();
    Clock::time_point last_asked_;
    std::unique_ptr<ChildProcess> child_;
};

}  // namespace ranktop::fleet
