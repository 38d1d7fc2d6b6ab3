#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/probe_report.hpp"

// All of these hold text from hosts, which must be made printable before it is shown.
namespace ranktop::drift {

/// A sentence or two, each with its full stop, on how these hosts differ from the others, and on their
/// gravest known fault. Empty if they neither differ nor have one.
std::string describe_drift(const Drift& drift, std::span<const std::string> hosts);

/// `node[01-03]`, `node01 (ranks 0-3)`, or the names of saved reports.
std::string holders_text(const Holders& holders);

/// The key tells how: sizes get a unit, and a null is `not set` for a variable.
std::string value_text(std::string_view key, const Fact& value);

}  // namespace ranktop::drift
