#include "analysis/hang/wording.hpp"

#include <fmt/core.h>

#include "analysis/hang/sites.hpp"
#include "base/text.hpp"

namespace ranktop::hang {

std::string seconds_text(double seconds) {
    if (seconds < 2.9) return fmt::format("{:.2g} s", seconds);
    if (seconds < 120) return fmt::format("{:.0f} s", seconds);
    if (seconds < 2 * 3600) return fmt::format("{:.0f} min", seconds / 60);
    if (seconds < 48 * 3600) return fmt::format("{:.0f} h", seconds / 3600);
    return fmt::format("{:.0f} days", seconds / 86400);
}

std::string size_text(std::uint64_t bytes) {
    if (bytes < 10 << 10) return count_of(bytes, "byte");
    if (bytes < 10 << 20) return fmt::format("{} KiB", bytes >> 10);
    return fmt::format("{} MiB", bytes >> 20);
}

std::string ranks_text(const RankSet& ranks) {
    constexpr std::size_t most_ranges = 6;
    if (ranks.ranges().size() <= most_ranges)
        return (ranks.size() == 1 ? "rank " : "ranks ") + ranks.to_string();
    RankSet first;
    for (const auto range : ranks.ranges().first(most_ranges)) first.insert(range);
    return fmt::format("ranks {} and {} more", first.to_string(), ranks.size() - first.size());
}

std::string agree(const RankSet& ranks, std::string_view phrase) {
    if (ranks.size() == 1) return std::string(phrase);
    std::string verb(phrase.substr(0, phrase.find_first_of(" ,:")));
    std::string rest(phrase.substr(verb.size()));
    if (verb == "is") {
        verb = "are";
    } else if (verb == "has") {
        verb = "have";
    } else if (verb == "was") {
        verb = "were";
    } else if (verb == "goes") {
        verb = "go";
    } else if (verb.ends_with('s')) {
        verb.pop_back();
    }
    if (const auto its = rest.find(" its "); its < rest.find_first_of(",:")) rest.replace(its, 5, " their ");
    return verb + rest;
}

std::string say(const RankSet& ranks, std::string_view phrase) {
    return ranks_text(ranks) + ' ' + agree(ranks, phrase);
}

std::string thread_name(const Thread& thread) {
    if (thread.main) return "its main thread";
    const bool is_python = !thread.variables.empty() || thread.gil.has_value();
    return "its thread " +
           (is_python && !thread.name.empty() ? thread.name.str() : std::to_string(thread.tid.value_or(0)));
}

std::string child_name(const Process& child) {
    const auto* thread = child.leading_thread();
    const auto words = split_words(child.command);
    std::string kind = "child";
    if (thread != nullptr && runs(thread->stack, "/data/_utils/worker.py"))
        kind = "DataLoader worker";
    else if (child.python_version.empty() && !words.empty())
        kind.append(" ").append(base_name(words.front()));
    return fmt::format("its {} (pid {})", kind, child.pid.value_or(0));
}

}  // namespace ranktop::hang
