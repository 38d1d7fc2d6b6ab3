#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/shared_text.hpp"

namespace ranktop {

struct GpuFault {
    enum class Kind { lost, needs_reset, uncorrected_ecc, row_remap, thermal_slowdown, power_slowdown, xid };

    Kind kind = Kind::lost;
    std::string text;  ///< Reads after "GPU 3": `has fallen off the bus`.

    bool operator==(const GpuFault&) const = default;
};

/// A device, or a MIG instance of one.
struct Gpu {
    SharedText id;     ///< Its UUID, or else its PCI address.
    SharedText label;  ///< As the vendor's tools number it on its host: `3`, or `3/1` for an instance.
    SharedText name;
    std::optional<double> percent;
    std::optional<std::uint64_t> memory_used_bytes, memory_total_bytes;
    std::vector<GpuFault> faults;

    bool operator==(const Gpu&) const = default;
};

struct HostGpus {
    std::vector<Gpu> gpus;
    std::optional<Error> problem;  ///< Set if the driver is there but broken, or did not answer.
    int unmatched_processes = 0;   ///< Those that the driver names by a pid that we cannot see.

    bool operator==(const HostGpus&) const = default;
};

}  // namespace ranktop
