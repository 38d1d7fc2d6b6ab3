#include "model/cluster_units.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <utility>

#include "base/text.hpp"

namespace ranktop::cluster {
namespace {

struct JobState {
    std::string_view name;
    std::string_view code;
    Phase phase;
};

constexpr auto job_states = std::to_array<JobState>({
    {"PENDING", "PD", Phase::pending},       {"RUNNING", "R", Phase::running},
    {"SUSPENDED", "S", Phase::suspended},    {"STOPPED", "ST", Phase::suspended},
    {"COMPLETING", "CG", Phase::other},      {"CONFIGURING", "CF", Phase::other},
    {"RESIZING", "RS", Phase::other},        {"SIGNALING", "SI", Phase::other},
    {"STAGE_OUT", "SO", Phase::other},       {"REQUEUED", "RQ", Phase::pending},
    {"REQUEUE_HOLD", "RH", Phase::pending},  {"REQUEUE_FED", "RF", Phase::pending},
    {"RESV_DEL_HOLD", "RD", Phase::pending}, {"SPECIAL_EXIT", "SE", Phase::pending},
    {"COMPLETED", "CD", Phase::ended},       {"CANCELLED", "CA", Phase::ended},
    {"FAILED", "F", Phase::ended},           {"TIMEOUT", "TO", Phase::ended},
    {"NODE_FAIL", "NF", Phase::ended},       {"PREEMPTED", "PR", Phase::ended},
    {"BOOT_FAIL", "BF", Phase::ended},       {"DEADLINE", "DL", Phase::ended},
    {"OUT_OF_MEMORY", "OOM", Phase::ended},  {"REVOKED", "RV", Phase::ended},
});

using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto node_state_aliases = std::to_array<Alias>({
    {"MIX", "MIXED"},
    {"ALLOC", "ALLOCATED"},
    {"COMP", "COMPLETING"},
    {"RESV", "RESERVED"},
    {"DRNG", "MIXED+DRAIN"},
    {"DRAINING", "MIXED+DRAIN"},
    {"DRAINED", "IDLE+DRAIN"},
    {"MAINT", "MAINTENANCE"},
    {"PLND", "PLANNED"},
    {"FAILG", "FAIL"},
    {"FAILING", "FAIL"},
    {"FUTR", "FUTURE"},
    {"UNK", "UNKNOWN"},
    {"INVAL", "INVALID_REG"},
    {"BOOT", "REBOOT_REQUESTED"},
    {"REBOOT", "REBOOT_REQUESTED"},
});

constexpr auto node_state_marks = std::to_array<Alias>({
    {"*", "NOT_RESPONDING"},
    {"~", "POWERED_DOWN"},
    {"#", "POWERING_UP"},
    {"!", "POWER_DOWN"},
    {"%", "POWERING_DOWN"},
    {"$", "MAINTENANCE"},
    {"@", "REBOOT_REQUESTED"},
    {"^", "REBOOT_ISSUED"},
    {"-", "PLANNED"},
});

/// The number at the front of `text`, which is left with what follows.
std::optional<double> take_amount(std::string_view& text) {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
    text = trim(text.substr(end - text.data()));
    return number;
}

std::optional<std::int64_t> parse_span_with_unit(std::string_view text) {
    constexpr auto units = std::to_array<std::pair<std::string_view, int>>(
        {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
    const auto number = take_amount(text);
    const auto* unit = std::ranges::find(units, text, [](const auto& entry) { return entry.first; });
    if (!number || *number > 1e9 || unit == units.end()) return std::nullopt;
    return std::llround(*number * unit->second);
}

const JobState* find_state(std::string_view name) {
    const auto* found = std::ranges::find(job_states, name, &JobState::name);
    return found == job_states.end() ? nullptr : found;
}

}  // namespace

std::optional<std::uint64_t> parse_memory(std::string_view text) {
    const auto number = take_amount(text);
    if (!number) return std::nullopt;
    const auto unit = lower_case(text.empty() ? "m" : text);
    const auto power = std::string_view("kmgtp").find(unit.front());
    const auto rest = std::string_view(unit).substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib"))
        return std::nullopt;
    const double bytes = std::ldexp(*number, 10 * static_cast<int>(power + 1));
    if (bytes > 0x1p60) return std::nullopt;
    return static_cast<std::uint64_t>(bytes);
}

std::optional<std::int64_t> parse_time_span(std::string_view text) {
    if (text.empty()) return std::nullopt;
    if (text.back() > '9') return parse_span_with_unit(text);
    const auto dash = text.find('-');
    const bool has_days = dash != std::string_view::npos;
    const auto days = has_days ? parse_number<std::uint32_t>(text.substr(0, dash)) : 0;
    text.remove_prefix(dash + 1);
    const auto colons = std::ranges::count(text, ':');
    if (!days || colons > 2) return std::nullopt;
    std::int64_t seconds = std::int64_t{*days} * 86400;
    for (std::int64_t unit = has_days || colons == 2 ? 3600 : 60; !text.empty(); unit /= 60) {
        const auto piece = text.substr(0, text.find(':'));
        const auto number = parse_number<std::uint32_t>(piece);
        if (!number) return std::nullopt;
        seconds += *number * unit;
        text.remove_prefix(std::min(piece.size() + 1, text.size()));
    }
    return seconds;
}

int count_numbers(std::string_view ranges) {
    std::int64_t count = 0;
    for (const auto piece : split_words(ranges.substr(0, ranges.find('%')), ",[]")) {
        const auto colon = piece.find(':');
        const auto range = piece.substr(0, colon);
        const auto low = parse_number<std::uint32_t>(range.substr(0, range.find('-')));
        const auto high = parse_number<std::uint32_t>(range.substr(range.find('-') + 1));
        const auto step = colon == std::string_view::npos ? 1 : parse_number<int>(piece.substr(colon + 1));
        if (low && high >= low && step > 0) count += std::int64_t{(*high - *low) / *step} + 1;
    }
    return static_cast<int>(std::min<std::int64_t>(count, 1 << 30));
}

std::optional<std::string_view> known_job_state(std::string_view word) {
    if (const auto* state = find_state(word)) return state->name;
    const auto upper = upper_case(word);
    for (const auto& state : job_states) {
        if (upper == state.name || upper == state.code) return state.name;
    }
    return std::nullopt;
}

std::string_view short_job_state(std::string_view state) {
    const auto* known = find_state(state);
    return known == nullptr ? state : known->code;
}

Phase phase_of(std::string_view state) {
    const auto* known = find_state(state);
    return known == nullptr ? Phase::other : known->phase;
}

std::string plain_node_state(std::string_view text) {
    std::vector<std::string_view> words;
    const auto add = [&](std::string_view word) {
        if (!word.empty() && std::ranges::count(words, word) == 0) words.push_back(word);
    };
    const auto upper = upper_case(text.substr(0, 256));
    for (const auto word : split_words(upper, "+,*~#!%$@^-")) {
        const auto* alias = std::ranges::find(node_state_aliases, word, &Alias::first);
        std::ranges::for_each(split(alias == node_state_aliases.end() ? word : alias->second, '+'), add);
    }
    for (const auto& [mark, word] : node_state_marks) {
        if (upper.contains(mark)) add(word);
    }
    return join(words, "+");
}

std::string upper_case(std::string_view text) {
    std::string upper(text);
    for (auto& letter : upper) {
        if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    }
    return upper;
}

Time wall_time() {
    return std::time(nullptr);
}

}  // namespace ranktop::cluster
