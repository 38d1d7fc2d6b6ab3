#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace ranktop::fleet {

/// `ranktop --be-agent STAMP` becomes the agent that it carries.
inline constexpr std::string_view be_agent_flag = "--be-agent";

/// A `ranktop` program, which hosts may see too.
struct ProgramFile {
    std::string path;  ///< Absolute, and free of links.
    std::int64_t size = 0;
    std::int64_t modified = 0;

    /// Nothing unless `file` is, or is a link to, a regular file.
    static std::optional<ProgramFile> of(const std::string& file);
};

/// The agent's executable for one kind of processor.
struct AgentFile {
    std::string_view bytes;
    std::optional<ProgramFile> program;        ///< The file that carries it.
    std::shared_ptr<const std::string> owner;  ///< Of the bytes, unless they are part of this process.

    /// The processor, as `uname -m` names it. Empty if it is none that we know.
    [[nodiscard]] std::string_view machine() const;

    /// The version and a digest of the source, such as `1.2.0+0123456789ab`. Empty if it is no agent.
    [[nodiscard]] std::string_view stamp() const;
};

/// Reads a `ranktop` program, or a bare agent, for any processor. It must be built from the source of `own`,
/// since messages have no other version.
Result<AgentFile> read_agent_file(const std::string& path, const AgentFile& own);

}  // namespace ranktop::fleet
