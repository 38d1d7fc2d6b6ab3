#pragma once

#include <optional>
#include <string>

#include "model/cluster.hpp"

namespace ranktop::cluster {

/// What `ranktop why` made of a job. Only a running job is looked at.
struct Diagnosis {
    const Job* job = nullptr;
    std::string verdict;  ///< Empty if there is none.
    std::string confidence, cause, summary;
    std::optional<std::int64_t> idle_gpus;
    std::string error;  ///< Why there is no verdict.
};

}  // namespace ranktop::cluster
