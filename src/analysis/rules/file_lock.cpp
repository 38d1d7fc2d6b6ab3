#include <fmt/core.h>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::optional<Cause> file_lock_rule(const Subject& subject) {
    if (!subject.waits(Wait::Kind::file_lock)) return std::nullopt;
    const auto holder = subject.wait->pid;
    return Cause{
        .name = "file_lock",
        .text = "is " + describe(*subject.wait),
        .next = holder ? fmt::format("look at the holder on {{host}}: ranktop once --pid {}", *holder)
                       : "find the lock's holder, which may be on another host: 'lslocks' lists those of one",
        .holder = holder};
}

}  // namespace ranktop::hang
