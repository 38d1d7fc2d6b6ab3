#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "launch/launchers.hpp"

namespace ranktop::launch {

using Arguments = std::span<const std::string>;

/// What a launcher's command line says of its job. The options of the program that it runs may look the same,
/// so all of this is a guess that the ranks' own variables overrule.
struct LaunchPlan {
    std::optional<int> size;
    std::vector<std::string> hosts;
    std::string hostfile;
    std::string rankfile;
    Identity rendezvous;  ///< Where the torchrun agents of a job on several hosts meet.
};

LaunchPlan read_launch_plan(Arguments command);

/// The value of the first option with one of these names, after one dash or two, joined by `=` or not.
std::optional<std::string_view> option_value(Arguments arguments,
                                             std::initializer_list<std::string_view> names);

/// The host that an ssh command line logs in to.
std::optional<std::string> ssh_destination(Arguments arguments);

/// Expands Open MPI 4's list of a job's hosts: `login,node[2:1-3]@0(4)`, where 2 is the number of digits.
std::vector<std::string> expand_orte_nodes(std::string_view list);

}  // namespace ranktop::launch
