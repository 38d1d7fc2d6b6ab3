#include "analysis/drift/wording.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/brief_lists.hpp"

namespace ranktop::drift {
namespace {

constexpr std::size_t max_keys_named = 3;
constexpr std::size_t max_value_length = 60;

/// Limits are set to round numbers, which should read as they were typed.
std::string size_text(double bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
    return fmt::format("{:.{}f} {}", bytes, bytes == std::floor(bytes) ? 0 : 1, units.at(unit));
}

std::string list_text(std::string_view key, const std::vector<Fact>& items) {
    std::vector<std::string> runs;
    for (auto item = items.begin(); item != items.end();) {
        const auto end =
            std::find_if(item, items.end(), [&](const Fact& next) { return next.text != item->text; });
        const bool counted = end - item > 1 || key == "gpu.devices";
        runs.push_back(counted ? fmt::format("{} x {}", end - item, value_text(key, *item))
                               : value_text(key, *item));
        item = end;
    }
    return runs.empty() ? "none" : join(runs, ", ");
}

std::string brief(const std::string& text) {
    return text.size() > max_value_length || text.contains('\n') ? "another value" : text;
}

/// Empty unless one of the hosts has a value that is rarer than that of a host which is not among them.
std::string phrase_for(const Difference& difference, const std::set<std::string>& hosts,
                       std::set<std::string>& differing) {
    const auto is_chosen = [&](const std::string& host) { return hosts.contains(host); };
    const auto& values = difference.values;
    const auto usual = std::find_if(values.rbegin(), values.rend(), [&](const Difference::Value& value) {
        return !value.odd && !std::ranges::all_of(value.holders.hosts, is_chosen);
    });
    if (usual == values.rend()) return {};
    for (const auto& value : values) {
        if (&value == &*usual || std::ranges::none_of(value.holders.hosts, is_chosen)) continue;
        std::ranges::copy_if(value.holders.hosts, std::inserter(differing, differing.end()), is_chosen);
        if (brief(value.text) == brief(usual->text)) return difference.key;
        return fmt::format("{} ({}, not {})", difference.key, brief(value.text), brief(usual->text));
    }
    return {};
}

}  // namespace

std::string describe_drift(const Drift& drift, std::span<const std::string> hosts) {
    const std::set<std::string> chosen(hosts.begin(), hosts.end());
    std::set<std::string> differing;
    std::vector<std::string> phrases;
    for (const auto& difference : drift.differences) {
        if (auto phrase = phrase_for(difference, chosen, differing); !phrase.empty())
            phrases.push_back(std::move(phrase));
    }
    std::vector<std::string> sentences;
    if (!phrases.empty()) {
        const auto more = phrases.size() - std::min(phrases.size(), max_keys_named);
        phrases.resize(phrases.size() - more);
        sentences.push_back(fmt::format("{} {} from the other hosts in {}{}.",
                                        brief_hosts(std::vector(differing.begin(), differing.end())),
                                        differing.size() == 1 ? "differs" : "differ", join(phrases, ", "),
                                        more == 0 ? "" : fmt::format(" and {} more", more)));
    }
    for (const auto& finding : drift.findings) {
        const auto is_chosen = [&](const std::string& host) { return chosen.contains(host); };
        // A mix is what the first sentence says, and a fault that others share does not set these apart.
        if (!finding.warning || finding.id.starts_with("mixed_") ||
            !std::ranges::all_of(finding.holders.hosts, is_chosen))
            continue;
        sentences.push_back(fmt::format("On {}, {}.", brief_hosts(finding.holders.hosts), finding.summary));
        break;
    }
    return join(sentences, " ");
}

std::string holders_text(const Holders& holders) {
    auto text = brief_hosts(holders.hosts);
    if (!holders.ranks.empty())
        text +=
            fmt::format(" ({} {})", holders.ranks.size() == 1 ? "rank" : "ranks", brief_ranks(holders.ranks));
    return holders.files.empty() ? text : fmt::format("{}: {}", join(holders.files, ", "), text);
}

std::string value_text(std::string_view key, const Fact& value) {
    switch (value.kind) {
        case Fact::Kind::null:
            if (fits_pattern(key, "envs.* nccl.config.*")) return "not set";
            return key.starts_with("packages.") ? "not installed" : "none";
        case Fact::Kind::boolean: return value.text == "true" ? "yes" : "no";
        case Fact::Kind::number:
            return key.contains("_bytes") ? size_text(value.number().value_or(0)) : value.text;
        case Fact::Kind::text: return value.text.empty() ? "(empty)" : value.text;
        case Fact::Kind::list: return list_text(key, value.members);
        case Fact::Kind::record: break;
    }
    return value.json();
}

}  // namespace ranktop::drift
