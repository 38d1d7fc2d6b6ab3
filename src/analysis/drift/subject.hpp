#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/probe_report.hpp"

namespace ranktop::drift {

/// One of those that are compared: a host, or a rank.
struct Subject {
    const HostReport* report = nullptr;
    const Fact* facts = nullptr;
    std::optional<int> rank;
    int local_rank = 0;

    /// Whether its variables and limits count. Those of a host with ranks only repeat a rank's.
    [[nodiscard]] bool is_process() const { return rank || !facts->has("ranks"); }
    [[nodiscard]] bool is_from_sysprobe() const { return !report->facts.has("probes"); }
};

/// The hosts that answered, each followed by its ranks that could be read.
std::vector<Subject> subjects_of(std::span<const HostReport> reports);

Holders holders_of(std::span<const Subject* const> subjects);

/// Offers each value that is to be compared, under its key. One that is unknown is not offered, nor is one
/// that should differ or that is absent.
void for_each_comparable(const Subject& subject,
                         const std::function<void(const std::string&, const Fact&)>& offer);

/// For a key that was not offered: whether the subject is known to lack it, rather than not to have looked.
bool is_known_to_lack(const Subject& subject, std::string_view key);

/// Whether two texts differ only where each names its own host, rank or process.
bool differ_only_in_identity(const Subject& one, std::string_view its, const Subject& other,
                             std::string_view others);

}  // namespace ranktop::drift
