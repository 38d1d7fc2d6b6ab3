#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "model/probe_fact.hpp"

namespace ranktop::wire {

/// What `Request::probe` holds.
struct ProbeOrder {
    bool clock_only = false;
    bool full = false;
    bool import_torch = false;
    std::string python;      ///< Empty for the ranks' own, or the first on PATH.
    std::uint64_t salt = 0;  ///< For the tags of secrets.
};

/// What `Reply::probe` holds.
struct ProbeAnswer {
    Fact facts;                ///< With its secrets masked.
    double clock_seconds = 0;  ///< The host's time of day as it answered.
};

std::string encode(const ProbeOrder& order);
Result<ProbeOrder> decode_probe_order(std::string_view bytes);

std::string encode(const ProbeAnswer& answer);
Result<ProbeAnswer> decode_probe_answer(std::string_view bytes);

}  // namespace ranktop::wire
