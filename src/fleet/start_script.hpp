#pragma once

#include <span>
#include <string>

#include "fleet/agent_file.hpp"

namespace ranktop::fleet {

enum class Delivery {
    shared_or_sent,  ///< The host runs our program's own file, if it sees that and can trust it.
    sent,
};

/// A script for any POSIX sh that becomes the first of `agents` that fits its host, and leaves no file
/// behind. Its notices are:
///
///     here NODE    at the start
///     look         before it touches the program's file, whose mount may hang
///     send FORM    when it wants a parcel on its input: the line `@rt= FORM LENGTH SUM`, and that many
///     bytes.
///                  FORM is the machine, with `.zst` if it can unpack that. Other input is passed over.
///     arch MACHINE, no-room or damaged, when it gives up
std::string start_script(std::span<const AgentFile> agents, Delivery delivery);

}  // namespace ranktop::fleet
