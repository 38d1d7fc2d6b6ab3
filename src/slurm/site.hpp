#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ranktop::slurm {

/// Which cluster this host's Slurm commands talk to, as far as can be told without asking it.
struct Site {
    std::string cluster;  ///< Empty when unknown.
    /// Part of a file's name. Clusters that share home folders have different ones.
    std::string key;
    std::optional<unsigned> slurm_user;

    static Site of_this_host();
};

/// The number as text, for a user without a name.
std::string user_name(unsigned id);
/// Takes a number too.
std::optional<unsigned> user_id(std::string_view name);

}  // namespace ranktop::slurm
