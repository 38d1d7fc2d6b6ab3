#pragma once

namespace ranktop {

/// What is read only on request.
struct Extras {
    bool native = false;   ///< Native frames, and threads that have no others. A rank without Python frames
                           ///< always has them.
    bool locals = false;   ///< Variables.
    bool strings = false;  ///< The text of strings and bytes among them, which may be secret.
    bool tasks = false;    ///< Suspended asyncio tasks.
    bool usage = false;    ///< Resource use and GPUs.
    /// What a verdict needs: variables, the native frames of the threads that are listed anyway, resource use
    /// with its counters, and the state of communication.
    bool evidence = false;

    bool operator==(const Extras&) const = default;
};

}  // namespace ranktop
