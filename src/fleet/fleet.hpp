#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "fleet/connector.hpp"
#include "slurm/queries.hpp"

namespace ranktop::fleet {

/// One lasting agent per host. Nothing here blocks but `wait` and the destructor.
class Fleet {
public:
    Fleet(EventLoop& loop, FleetOptions options);
    Fleet(const Fleet&) = delete;
    Fleet& operator=(const Fleet&) = delete;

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

    /// When the last host that had to wait for others got its first turn. A time limit for reaching hosts
    /// should count from then.
    [[nodiscard]] Clock::time_point last_turn() const { return connector_.last_turn(); }

    /// Hands over every reply as it comes, even one that is late for its look. An empty function withdraws
    /// it.
    void listen(std::function<void(const Host&, const wire::Reply&)> listener) {
        listener_ = std::move(listener);
    }

private:
    Host& add(const std::string& name);
    void connect(Host& host);
    void greet(Host& host);
    void take_reply(const Host& host, const wire::Reply& reply);
    void add_sources(const wire::Reply& reply);
    void send_request(Link& link);
    void maintain_soon();
    void maintain();
    void give_up_on_silent(Link& link);

    EventLoop& loop_;
    FleetOptions options_;
    std::deque<Host> hosts_;  ///< This host first. None is ever removed.
    std::unordered_map<std::string, Host*> by_name_;
    std::unordered_map<std::string, Host*> by_machine_;
    std::shared_ptr<SourceLines> sources_ = std::make_shared<SourceLines>();
    std::function<void(const Host&, const wire::Reply&)> listener_;

    std::uint64_t sequence_ = 0;
    std::shared_ptr<const std::string> request_;
    std::function<bool(const Host&)> wanted_;
    Clock::time_point asked_at_;

    Connector connector_;
    Clock::time_point maintained_at_;
    bool is_maintenance_due_ = false;
    EventLoop::Watch maintenance_;
};

}  // namespace ranktop::fleet
