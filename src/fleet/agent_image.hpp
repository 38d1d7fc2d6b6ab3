#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/child_process.hpp"
#include "fleet/agent_file.hpp"
#include "fleet/start_script.hpp"

namespace ranktop::fleet {

/// The agent's executables, in the forms in which they get to hosts.
class AgentImage {
public:
    /// `own` is the one that the viewer carries. On other hosts, `others` come before it.
    AgentImage(AgentFile own, std::vector<AgentFile> others);

    /// Runs it on this host, from memory. Some systems forbid that.
    Result<Command> command_here();

    /// See `start_script`.
    std::shared_ptr<const std::string> script(Delivery delivery);

    /// What the script takes after its notice `send FORM`. Null if there is no such form.
    std::shared_ptr<const std::string> parcel(std::string_view form);

private:
    std::vector<AgentFile> agents_;  ///< Our own is the last.
    Fd in_memory_;
    std::map<Delivery, std::shared_ptr<const std::string>> scripts_;
    std::map<std::string, std::shared_ptr<const std::string>, std::less<>> parcels_;
};

/// Replaces this process with the agent, from memory, so that it depends on no mount from then on. If that
/// fails, or the agent's stamp is another, it gives the notice `unshared` and returns.
void become_agent(const AgentFile& agent, std::string_view stamp);

/// The sum that POSIX `cksum` prints.
std::uint32_t posix_checksum(std::string_view bytes);

}  // namespace ranktop::fleet
