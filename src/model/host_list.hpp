#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ranktop {

/// The most hosts that a list may name.
inline constexpr std::size_t max_hosts = 1 << 17;

/// Expands Slurm's notation, `a,n[01-03,7]-ib`, keeping order and repeats. Commas or spaces separate names.
Result<std::vector<std::string>> expand_hosts(std::string_view list);

/// How many hosts a list names, without expanding it. Counts beyond any limit are cut.
std::uint64_t count_hosts(std::string_view list);

/// The reverse of `expand_hosts`, for display: runs of names that differ in their last number share brackets.
std::string compress_hosts(std::span<const std::string> hosts);

/// Whether `name` is a host name or address, perhaps after `user@`. Such a name can be neither an option of
/// ssh nor more than one word of a shell.
bool is_host_name(std::string_view name);

bool is_ip_address(std::string_view name);

/// The form in which two spellings of one host compare equal: no user, no domain, lower case.
std::string short_host_name(std::string_view name);

}  // namespace ranktop
