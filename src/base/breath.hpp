#pragma once

#include <functional>

// The viewer has one thread, and a pass over 100,000 ranks takes longer than a key may wait. Such passes call
// `breathe` for each rank, which now and then lets the screen answer.
namespace ranktop {

/// While it lives, `breathe` on this thread calls `attend` every few milliseconds, though never from within
/// `attend`. With an empty function it keeps `breathe` from calling anything.
class Breathing {
public:
    explicit Breathing(std::function<void()> attend);
    Breathing(const Breathing&) = delete;
    Breathing& operator=(const Breathing&) = delete;
    ~Breathing();

private:
    friend void breathe();

    std::function<void()> attend_;
    Breathing* outer_;
};

/// Takes a few nanoseconds, unless it is time to attend.
void breathe();

}  // namespace ranktop
