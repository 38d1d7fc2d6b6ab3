#pragma once

#include "base/clock.hpp"

namespace ranktop::comm {

/// Spaces out costly work that is ever less likely to find something: from half a second to about a minute.
class Backoff {
public:
    [[nodiscard]] bool is_due() const { return Clock::now() >= next_; }
    [[nodiscard]] int count() const { return count_; }
    void postpone() { next_ = Clock::now() + std::chrono::milliseconds(500 << std::min(count_++, 7)); }

private:
    int count_ = 0;
    Deadline next_;
};

}  // namespace ranktop::comm
