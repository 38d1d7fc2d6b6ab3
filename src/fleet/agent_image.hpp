#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/child_process.hpp"

namespace ranktop::fleet {

/// The agent's executable, which the viewer carries inside its own.
class AgentImage {
public:
    explicit AgentImage(std::string_view bytes) : bytes_(bytes) {}

    /// Runs it on this host, from memory. Some systems forbid that.
    Result<Command> command_here();

    /// A script for any POSIX sh that takes the agent from its standard input and becomes it. It leaves no
    /// file behind. Its notices are `here NODE` at the start, `send` when it wants the agent, and one of
    /// `arch MACHINE`, `no-room` and `damaged` when it gives up.
    const std::string& script();

    /// What the script takes.
    std::shared_ptr<const std::string> payload();

private:
    std::string_view bytes_;
    Fd in_memory_;
    std::string script_;
    std::shared_ptr<const std::string> payload_;
};

/// The sum that POSIX `cksum` prints.
std::uint32_t posix_checksum(std::string_view bytes);

}  // namespace ranktop::fleet
