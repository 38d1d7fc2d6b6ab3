#include <algorithm>

#include <fmt/core.h>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::optional<Cause> disk_rule(const Subject& subject) {
    using Kind = Wait::Kind;
    const bool on_file =
        subject.waits(Kind::open) || subject.waits(Kind::file_read) || subject.waits(Kind::file_write);
    if (!on_file && !subject.waits(Kind::disk)) return std::nullopt;
    const auto& path = subject.wait->subject;
    const auto folder = path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
    return Cause{.name = on_file ? "file" : "disk",
                 .grip = Grip::blocked,
                 .text = "is " + describe(*subject.wait),
                 .next = path.starts_with('/')
                             ? fmt::format("check {} on {{host}}", folder)
                             : "check the file systems and devices of {host}; 'dmesg' may name one"};
}

}  // namespace ranktop::hang
