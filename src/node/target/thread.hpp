#pragma once

#include <functional>
#include <system_error>
#include <thread>

#include "base/error.hpp"

namespace ranktop::target {

/// Starts a thread of our own. That can fail on a host where the job has used up the user's processes.
inline Result<std::thread> start_thread(std::function<void()> work) {
    try {
        return std::thread(std::move(work));
    } catch (const std::system_error& error) {
        return fail_errno("starting a thread", error.code().value());
    }
}

}  // namespace ranktop::target
