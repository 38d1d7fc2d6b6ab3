#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/process.hpp"
#include "model/rank_set.hpp"

namespace ranktop::hang {

/// `3 s`, `0.5 s`, `12 min`, `28 h`.
std::string seconds_text(double seconds);

/// `240 KiB`.
std::string size_text(std::uint64_t bytes);

/// `rank 2`, `ranks 0-1,3`. A long list is cut short.
std::string ranks_text(const RankSet& ranks);

/// Turns a phrase about one rank, which starts with its verb, into one about these.
std::string agree(const RankSet& ranks, std::string_view phrase);

/// `ranks 0-1 wait in barrier`, from `waits in barrier`.
std::string say(const RankSet& ranks, std::string_view phrase);

/// `its thread loader`.
std::string thread_name(const Thread& thread);

/// `its DataLoader worker (pid 4188)`, `its child gzip (pid 77)`.
std::string child_name(const Process& child);

}  // namespace ranktop::hang
