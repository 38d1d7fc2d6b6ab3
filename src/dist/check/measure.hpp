#pragma once

#include "dist/check/post.hpp"

namespace ranktop::dist {

/// One of two ranks' part in measuring the way between them.
struct PairTask {
    int peer = 0;
    int tag =
        0;  ///< New for each round, so that a late message of an earlier one is never taken for this one's.
    bool leads = false;
    Duration patience{};  ///< For each message.
};

struct PairResult {
    bool heard = false;  ///< Whether the peer answered at all.
    bool finished = false;
    double latency = 0;  ///< Only the leader measures.
    double bandwidth = 0;
};

PairResult measure_pair(Post& post, const PairTask& task);

}  // namespace ranktop::dist
