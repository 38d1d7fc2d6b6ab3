#include "node/target/thread.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <system_error>

namespace ranktop::target {

Result<std::thread> start_thread(std::function<void()> work) {
    try {
        return std::thread(std::move(work));
    } catch (const std::system_error& error) {
        return fail_errno("starting a thread", error.code().value());
    }
}

ShortTurns::ShortTurns(Duration turn) {
    Attributes attributes{};
    if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    before_ = attributes;
    attributes.turn_nanoseconds = std::chrono::nanoseconds(turn).count();
    ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

ShortTurns::~ShortTurns() {
    if (before_) ::syscall(SYS_sched_setattr, 0, &*before_, 0);
}

}  // namespace ranktop::target
