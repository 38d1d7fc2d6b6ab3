#pragma once

#include <span>
#include <string>

#include "model/probe_report.hpp"
#include "view/text/text_style.hpp"

namespace ranktop {

/// What `probe` prints: all of one live host, or else only what differs.
std::string probe_text(std::span<const HostReport> reports, const Drift& drift, const TextStyle& style);

/// For a bug report, whose readers also need what does not differ.
std::string probe_markdown(std::span<const HostReport> reports, const Drift& drift);

/// `3 hosts, 24 ranks: 2 differences, 1 warning`.
std::string probe_headline(std::span<const HostReport> reports, const Drift& drift);

}  // namespace ranktop
