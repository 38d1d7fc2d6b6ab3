#pragma once

#include <unistd.h>

#include <array>
#include <string>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace ranktop {

inline std::string this_host_name() {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

/// Equal for two processes that see the same pids. Empty if that cannot be told.
inline std::string this_machine() {
    const auto boot = read_file("/proc/sys/kernel/random/boot_id", 64).value_or("");
    return boot.empty() ? "" : std::string(trim(boot)) + read_link("/proc/self/ns/pid").value_or("");
}

}  // namespace ranktop
