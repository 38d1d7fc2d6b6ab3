#pragma once

#include <algorithm>

namespace ranktop::cluster {

/// A place in a list, and the part of the list that is in sight.
struct Cursor {
    int at = 0;
    int top = 0;

    /// Keeps the place within `count` items, and in sight in `height` lines.
    void confine(int count, int height) {
        at = std::clamp(at, 0, std::max(count - 1, 0));
        top = std::clamp(top, at - std::max(height, 1) + 1, at);
        top = std::clamp(top, 0, std::max(count - height, 0));
    }
};

}  // namespace ranktop::cluster
