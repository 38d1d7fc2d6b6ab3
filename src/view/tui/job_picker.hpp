#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "model/snapshot.hpp"

namespace ranktop::tui {

/// Lets the user choose a job on the terminal. Gives nothing if they leave, or if the loop is stopped.
Result<std::optional<std::size_t>> pick_job(EventLoop& loop, std::span<const Job> jobs);

}  // namespace ranktop::tui
