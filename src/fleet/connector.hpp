#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "fleet/link.hpp"

namespace ranktop::fleet {

struct FleetOptions {
    std::string_view agent_image;
    std::vector<std::string> rsh;  ///< Takes the place of both ssh and srun.
    Duration timeout;              ///< How long a host may take, from its turn, to start its agent or answer.
    Privilege privilege = Privilege::user;
    std::optional<ProgramFile> program;  ///< The one that carries `agent_image`.
    std::vector<AgentFile> other_agents;
    bool clush = false;  ///< Takes the place of both ssh and srun.
    int fanout = 32;     ///< How many logins may be under way at a time.
};

/// Starts agents, each when its turn comes, and tries another way where the first one stalls.
class Connector {
public:
    Connector(EventLoop& loop, const FleetOptions& options, Link::Handlers handlers);
    Connector(const Connector&) = delete;
    Connector& operator=(const Connector&) = delete;
    /// Gives the agents a moment to exit.
    ~Connector();

    [[nodiscard]] const std::vector<std::unique_ptr<Link>>& links() const { return links_; }

    /// These make hosts `connecting`. A login starts at a later `maintain`.
    void connect(Host& host);
    void connect_by_srun(const std::string& job, const std::vector<Host*>& hosts);

    /// Fails hosts whose time is up, ends links that serve none, and starts the logins that there is room
    /// for. True while any host is `connecting`.
    bool maintain();

    /// When the last host that had to wait for others got its first turn. It is now while some still wait.
    [[nodiscard]] Clock::time_point last_turn() const;

    /// A host that is only slow gets longer at each try.
    [[nodiscard]] Duration patience_with(const Host& host) const;

private:
    Result<> open_link(const std::vector<Host*>& hosts, const Command& command,
                       std::shared_ptr<const std::string> script);
    void log_in(Host& host);
    void start_clush();
    void start_logins();
    [[nodiscard]] long spare_descriptors() const;
    void connect_again(const std::vector<Host*>& hosts);
    void rescue_srun(const Link& link);
    void rescue_from_shared_file(const Link& link);
    bool expire(const Link& link);

    EventLoop& loop_;
    const FleetOptions& options_;
    Link::Handlers handlers_;
    AgentImage image_;
    long files_for_links_ = 0;
    std::deque<Host*> first_tries_;
    std::deque<Host*> retries_;
    std::vector<Host*> for_clush_;
    bool has_backlog_ = false;  ///< Whether first tries were left waiting.
    Clock::time_point last_turn_;
    std::vector<std::unique_ptr<Link>> links_;
};

}  // namespace ranktop::fleet
