#pragma once

#include <string>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "dist/sourced.hpp"

namespace ranktop::dist {

struct Devices {
    Count cpus;
    Count accelerators;
    Name type;     ///< As PyTorch calls it: `cpu`, `cuda` (also for AMD), `xpu` or `mps`.
    Name backend;  ///< For `torch.distributed`.
};

/// What this process may use. It looks at device files under `root`, and loads no driver: that would take
/// seconds, and make it unsafe to fork.
Result<Devices> read_devices(const Environment& environment, const std::string& root = "");

}  // namespace ranktop::dist
