#pragma once

#include <span>
#include <string>
#include <vector>

#include "dist/position.hpp"

namespace ranktop::dist {

using Hosts = std::vector<std::string>;

/// A position, with what can be said of the job's hosts without asking another rank.
struct Place : Position {
    std::string host;
    Sourced<Hosts> hosts;       ///< Each once. Unless assumed, rank 0's comes first.
    Sourced<Hosts> allocation;  ///< All that the scheduler has granted; the job may use fewer.

    /// Whether only the other ranks can tell where they are, and there is a way to ask them.
    [[nodiscard]] bool needs_meeting() const;
    /// Whether the hosts, though assumed, have room for exactly this job if all hold as many ranks as this
    /// one.
    [[nodiscard]] bool fills_its_hosts() const;

    /// Replaces what was unknown or assumed. `host_of_rank` has every rank.
    void learn(std::span<const std::string> host_of_rank, const std::string& source);
};

/// `listed` are hosts that the user has named, if any. They stand in for the allocation.
Result<Place> read_place(const Environment& environment, Position position, std::string host,
                         Sourced<Hosts> listed = {});

/// The place of this process.
Result<Place> read_own_place(const Environment& environment, Sourced<Hosts> listed = {});

/// Drops repeats, and the user of `user@host`.
Hosts each_once(std::span<const std::string> names);

/// As the kernel has it, in lower case. No name server is asked.
std::string own_host_name();

/// Variables in which `ranktop exec` hands on the hosts that it has learnt, and the job that they are of.
inline constexpr const char* hosts_variable = "RANKTOP_HOSTS";
inline constexpr const char* hosts_job_variable = "RANKTOP_HOSTS_OF";

}  // namespace ranktop::dist
