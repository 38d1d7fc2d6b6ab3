#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "fleet/link.hpp"
#include "slurm/queries.hpp"

namespace ranktop::fleet {

struct FleetOptions {
    std::string_view agent_image;
    std::vector<std::string> rsh;  ///< Takes the place of both ssh and srun.
    Duration timeout;              ///< How long a host may take to start its agent, or to answer.
    Privilege privilege = Privilege::user;
};

/// One lasting agent per host. Nothing here blocks but `wait` and the destructor.
class Fleet {
public:
    Fleet(EventLoop& loop, FleetOptions options);
    Fleet(const Fleet&) = delete;
    Fleet& operator=(const Fleet&) = delete;
    ~Fleet();

    [[nodiscard]] EventLoop& loop() const { return loop_; }
    [[nodiscard]] Duration timeout() const { return options_.timeout; }
    [[nodiscard]] const std::deque<Host>& hosts() const { return hosts_; }
    [[nodiscard]] const Host& local() const { return hosts_.front(); }
    [[nodiscard]] const Host* find(const std::string& name) const;

    /// The source lines that any agent has sent. Later ones do not change what this returns.
    [[nodiscard]] std::shared_ptr<const SourceLines> sources() const { return sources_; }

    /// Starts an agent on a host, unless it has one or failed a short while ago.
    const Host& reach(const std::string& name);
    /// The same for all nodes of a Slurm job: by srun, and by ssh where that fails.
    std::vector<const Host*> reach(const slurm::Allocation& allocation);

    /// Ends the agents of the hosts that are not `needed`, as far as they do not share an srun with one that
    /// is.
    void release(const std::function<bool(const Host&)>& needed);

    /// Sends a request to the hosts that are `wanted`, now or when they are ready. Returns its number.
    std::uint64_t ask(wire::Request request, std::function<bool(const Host&)> wanted = {});

    /// Waits for the hosts to answer the last request or fail, but not for those that were already late when
    /// it was made. False at the deadline.
    bool wait(Deadline deadline);

    /// Hands over every reply as it comes, even one that is late for its look. An empty function withdraws
    /// it.
    void listen(std::function<void(const Host&, const wire::Reply&)> listener) {
        listener_ = std::move(listener);
    }

private:
    Host& add(const std::string& name);
    void connect(Host& host);
    void connect_by_srun(const std::string& job, const std::vector<Host*>& hosts);
    Result<> open_link(const std::vector<Host*>& hosts, const Command& command, Link::Start how);
    void greet(Link& link, Host& host);
    void add_sources(const wire::Reply& reply);
    void send_request(Link& link);
    void maintain();
    void give_up_on_silent(Link& link);
    void rescue_srun(Link& link);

    EventLoop& loop_;
    FleetOptions options_;
    AgentImage image_;
    std::deque<Host> hosts_;  ///< This host first. None is ever removed.
    std::unordered_map<std::string, Host*> by_name_;
    std::unordered_map<std::string, Host*> by_machine_;
    std::shared_ptr<SourceLines> sources_ = std::make_shared<SourceLines>();
    std::deque<std::unique_ptr<Link>> links_;
    std::function<void(const Host&, const wire::Reply&)> listener_;

    std::uint64_t sequence_ = 0;
    std::shared_ptr<const std::string> request_;
    std::function<bool(const Host&)> wanted_;
    Clock::time_point asked_at_;
};

}  // namespace ranktop::fleet
