#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/cluster.hpp"

namespace ranktop::slurm {

/// Larger counts are cut to this, so that sums of them cannot overflow.
inline constexpr int max_count = 1 << 24;

/// The GPUs, shards and MPS shares in a list of generic resources, in any of its spellings:
/// `gpu:a100:4(S:0,2)`, `gpu:a100:3(IDX:0-1,3)`, `gpu(CNT:2)`, `shard:5(5/8,0/8)`, `gres:gpu:4`.
std::vector<cluster::Gres> parse_gres(std::string_view text);

/// The same for a list of trackable resources, where `gres/gpu=2,gres/gpu:a100=2` is two GPUs and not four.
std::vector<cluster::Gres> gres_of_tres(std::string_view text);

/// What `cpu=4,mem=2G` gives for a name. Empty if nothing.
std::string_view tres_value(std::string_view text, std::string_view name);

/// A whole number, perhaps with K or M after it.
std::optional<int> parse_count(std::string_view text);

}  // namespace ranktop::slurm
