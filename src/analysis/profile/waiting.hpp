#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/profile.hpp"

namespace ranktop {

/// By StackId: the name of the call in which a stack waits for peers, if it does.
std::vector<std::optional<std::string>> peer_waits_in(const Profile& profile);

struct RankWaiting {
    /// Of its main thread's wall time, whatever the profile's mode. Nothing if that was never read.
    std::optional<double> share;
    std::string call;  ///< In which it waited most.
};

/// For each rank of the profile.
std::map<int, RankWaiting> waiting_by_rank(const Profile& profile);

}  // namespace ranktop
