#include "view/text/phrases.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include <fmt/core.h>

#include "base/breath.hpp"
#include "base/text.hpp"
#include "model/brief_lists.hpp"

namespace ranktop {
namespace {

std::string range_text(RankSet::Range range) {
    return range.first == range.last ? std::to_string(range.first)
                                     : fmt::format("{}-{}", range.first, range.last);
}

Ink ink_of(State state) {
    if (state == State::running || state == State::sleeping) return Ink::muted;
    return state == State::disk || state == State::stopped ? Ink::odd : Ink::error;
}

/// Shorter names go first, so that `n9` comes before `n10`.
std::vector<std::string> distinct_hosts(const Group& group) {
    std::vector<std::string> hosts;
    for (std::size_t ahead = 16; const auto* rank : group.members) {
        breathe();
        if (ahead < group.members.size()) __builtin_prefetch(group.members[ahead++]);
        if (!rank->host.empty() && (hosts.empty() || hosts.back() != rank->host)) hosts.push_back(rank->host);
    }
    const auto order = [](std::string_view host) { return std::pair(host.size(), host); };
    if (!std::ranges::is_sorted(hosts, {}, order)) std::ranges::sort(hosts, {}, order);
    hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
    return hosts;
}

std::size_t count_hosts(const Snapshot& snapshot) {
    std::unordered_set<std::string_view> hosts;
    std::string_view last;
    for (const auto& rank : snapshot.ranks) {
        breathe();
        if (!rank.host.empty() && std::exchange(last, rank.host) != rank.host) hosts.insert(rank.host);
    }
    return hosts.size();
}

std::string with_commas(std::size_t number) {
    auto digits = std::to_string(number);
    for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

Line rank_count_line(const Snapshot& snapshot) {
    const auto shown = snapshot.ranks.size();
    const auto size = static_cast<std::size_t>(snapshot.job.size.value_or(0));
    return Line(size > shown ? with_commas(shown) + " of " + amount(size, "rank") : amount(shown, "rank"));
}

}  // namespace

std::string duration_text(Duration duration) {
    const auto seconds = std::max<long>(std::chrono::floor<std::chrono::seconds>(duration).count(), 0);
    const auto minutes = seconds / 60;
    const auto hours = minutes / 60;
    if (minutes == 0) return fmt::format("{}s", seconds);
    if (hours == 0) return fmt::format("{}m {:02}s", minutes, seconds % 60);
    if (hours < 24) return fmt::format("{}h {:02}m", hours, minutes % 60);
    return fmt::format("{}d {}h", hours / 24, hours % 24);
}

std::string bytes_text(std::uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 999.5; ++unit) value /= 1024;
    return fmt::format("{:.{}f} {}", value, unit > 0 && value < 9.95 ? 1 : 0, units.at(unit));
}

std::string amount(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string ranks_text(const RankSet& ranks, int width, const Glyphs& glyphs) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + rank_label(ranks, width, glyphs);
}

std::string rank_label(const RankSet& ranks, int width, const Glyphs& glyphs) {
    if (ranks.empty()) return {};
    const auto ranges = ranks.ranges();
    const auto last = range_text(ranges.back());
    const int room = width - static_cast<int>(last.size());
    const int room_when_cut = room - Line(glyphs.ellipsis).width() - 1;
    std::string label;
    std::size_t kept_when_cut = 0;
    for (const auto range : ranges.first(ranges.size() - 1)) {
        label.append(range_text(range)).append(",");
        if (kept_when_cut == 0 || std::cmp_less_equal(label.size(), room_when_cut))
            kept_when_cut = label.size();
        if (std::cmp_greater(label.size(), room) && label.size() > kept_when_cut) {
            return fmt::format("{}{},{}", label.substr(0, kept_when_cut), glyphs.ellipsis, last);
        }
    }
    return label + last;
}

std::string command_label(std::string_view command, int width) {
    auto words = split(command, ' ');
    const auto fits = [&] { return Line(join(words, " ")).width() <= width; };
    const auto shorten = [](std::string_view& word) {
        if (word.starts_with('/') && !word.ends_with('/')) word = base_name(word);
    };
    if (!fits()) shorten(words.front());
    if (!fits()) std::ranges::for_each(words, shorten);
    return join(words, " ");
}

Ink ink_of(const Group& group) {
    if (group.hole) return Ink::error;
    return group.odd ? Ink::odd : Ink::accent;
}

Line mark_of(const Group& group, const Glyphs& glyphs) {
    const auto mark = group.odd ? glyphs.odd : glyphs.usual;
    return Line(group.hole ? glyphs.hole : mark, {ink_of(group), true}).add(" ", {ink_of(group), true});
}

Line group_title(const Group& group, int width, const Glyphs& glyphs) {
    return mark_of(group, glyphs).add(rank_label(group.ranks, width - 2, glyphs), {ink_of(group), true});
}

std::string hosts_text(const Group& group) {
    if (group.members.size() == 1) return group.members.front()->host;
    return group.memo.of([&] { return brief_hosts(distinct_hosts(group)); });
}

Line states_line(std::span<const State> states) {
    std::map<State, std::size_t> counts;
    for (const auto state : states) ++counts[state];
    Line line;
    for (const auto& [state, count] : counts) {
        if (!line.empty()) line.add(", ", {Ink::muted});
        if (counts.size() > 1) line.add(with_commas(count) + " ", {ink_of(state)});
        line.add(state == State::disk ? "in disk wait" : to_string(state), {ink_of(state)});
    }
    return line;
}

Line still_line(const Group& group) {
    if (group.hole || group.still_for < std::chrono::seconds(1)) return {};
    return Line("still ", {Ink::muted}).add(duration_text(group.still_for));
}

Line group_facts(const Group& group, const Glyphs& glyphs) {
    const auto& states = group.memo.of([&] {
        std::vector<State> all;
        all.reserve(group.members.size());
        for (const auto* rank : group.members) {
            breathe();
            all.push_back(rank->process->state);
        }
        return states_line(all);
    });
    return join_lines(std::array{still_line(group), states, Line(hosts_text(group), {Ink::muted})}, glyphs);
}

Line job_facts(const Snapshot& snapshot, std::span<const Group> groups, const Glyphs& glyphs) {
    std::size_t stacks = 0;
    std::size_t unread = 0;
    for (const auto& group : groups) {
        if (group.hole) {
            unread += group.members.size();
        } else {
            ++stacks;
        }
    }
    const auto& job = snapshot.job;
    const auto hosts = count_hosts(snapshot);
    const Style muted{Ink::muted};
    const bool id_names_slurm_job = job.id.contains(job.slurm_job);
    return join_lines(
        std::array{
            rank_count_line(snapshot),
            Line(stacks == 0 ? "" : amount(stacks, "stack")),
            Line(unread == 0 ? "" : with_commas(unread) + " without a stack", {Ink::error}),
            Line(job.launcher, muted),
            Line(hosts == 0 ? "" : amount(hosts, "host"), muted),
            Line(job.id.empty() ? "" : "job " + job.id, muted),
            Line(id_names_slurm_job ? "" : "Slurm " + job.slurm_job, muted),
        },
        glyphs);
}

Line problem_line(const Error& problem, const Glyphs& glyphs) {
    Line line(glyphs.problem, {Ink::error, true});
    line.add(" ").add(problem.cause, {Ink::error});
    return problem.remedy.empty() ? line : line.add("; ").add(problem.remedy);
}

Line source_line(const SourceLine& source, Ink ink) {
    return Line(source.edited ? "(edited) " : "", {Ink::odd}).add(source.text, {ink});
}

}  // namespace ranktop
