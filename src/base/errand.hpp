#pragma once

#include <functional>
#include <memory>

#include "base/clock.hpp"

namespace ranktop {

/// Work on a thread of its own, for calls that may never return. Nothing joins that thread, so the work must
/// own all that it uses. Where no thread can be had, it is never done.
class Errand {
public:
    explicit Errand(std::function<void()> work);

    /// Whether the work has ended by the deadline. If so, all that it wrote may be read.
    bool wait(Deadline deadline);

    /// True if there was no thread for it, as at a limit on processes.
    [[nodiscard]] bool was_refused() const { return refused_; }

private:
    struct State;
    std::shared_ptr<State> state_;
    bool refused_ = false;
};

}  // namespace ranktop
