#include "launch/host_files.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/typed_file.hpp"
#include "model/host_list.hpp"
#include "model/rank_set.hpp"

namespace ranktop::launch {
namespace {

constexpr std::string_view hostfile_form = "write one host per line, like 'node01' or 'node01 slots=4'";
constexpr std::string_view rankfile_form = "write one rank per line, like 'rank 0=node01 slot=0'";

// A file may have a line for each rank, or all its hosts in one line.
constexpr std::size_t max_megabytes = 256;
constexpr std::size_t max_lines = std::size_t{2} * max_job_size;
constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

Result<std::vector<TypedLine>> lines_of(std::string_view text, std::string_view name) {
    constexpr auto remedy = "check that it is the right file";
    const std::size_t ends = std::ranges::count(text, '\n') + std::ranges::count(text, '\r');
    if (ends > max_lines) return fail(fmt::format("{} has more than {} lines", name, max_job_size), remedy);
    auto lines = typed_lines(text);
    for (const auto& line : lines) {
        if (line.text.size() > max_line_bytes)
            return fail(fmt::format("{}, line {}: it is longer than 16 MB", name, line.number), remedy);
    }
    return lines;
}

/// `form` is the remedy for a fault that has none.
std::unexpected<Error> bad_line(std::string_view name, const TypedLine& line, const Error& fault,
                                std::string_view form = {}) {
    return fail(fmt::format("{}, line {}: {}: '{}'", name, line.number, fault.cause, line.text.substr(0, 80)),
                fault.remedy.empty() ? std::string(form) : fault.remedy);
}

std::unexpected<Error> too_many_hosts() {
    return fail(fmt::format("more than {} hosts", max_hosts), "name only the job's hosts");
}

/// The words of a line, with the spaces that people put around `=` and `:` closed up.
std::vector<std::string> settings_words(std::string_view line) {
    std::vector<std::string> words;
    for (const auto word : split_words(line)) {
        const bool continues = !words.empty() && (word.starts_with('=') || word == ":" ||
                                                  words.back().ends_with('=') || words.back().ends_with(':'));
        if (!continues) words.emplace_back();
        words.back() += word;
    }
    return words;
}

bool is_setting(std::string_view word) {
    const auto equals = word.find('=');
    if (equals == 0 || equals == std::string_view::npos || equals + 1 == word.size()) return false;
    const auto key = word.substr(0, equals);
    if (parse_number<int>(key)) return false;  // As in a rankfile.
    const bool is_count = key.ends_with("slots") || key == "cpu" || key == "count";
    return !is_count || parse_number<int>(word.substr(equals + 1)) >= 0;
}

/// Drops Hydra's and Intel MPI's `:4` or `:4:ib0`.
std::optional<std::string_view> without_count(std::string_view word) {
    const auto parts = split(word, ':');
    const bool is_ipv6 = word.contains("::") || parts.size() == 8;
    if (parts.size() == 1 || is_ipv6) return word;
    if (parse_number<int>(parts[1]) >= 0) return parts[0];
    return std::nullopt;
}

/// A few bytes of a range are much work even if all its hosts are repeats, so each takes from
/// `room_for_ranges`.
Result<std::vector<std::string>> hosts_of_line(std::string_view line, std::size_t& room_for_ranges) {
    const auto words = settings_words(line);
    const bool is_list = line.contains(',');
    std::vector<std::string> hosts;
    for (const auto& word : words) {
        // Grid Engine and LSF put a bare count after the host, and the former a queue after that.
        if (!hosts.empty() && parse_number<int>(word)) break;
        if (word.contains('=')) {
            if (hosts.empty()) return fail("no host comes first");
            if (!is_setting(word))
                return fail(fmt::format("'{}' is not a valid setting", word.substr(0, 80)));
            continue;
        }
        if (!hosts.empty() && !is_list) return fail("unexpected text after the host");
        const auto count = word.contains('[') ? count_hosts(word) : 0;
        if (hosts.size() + count > max_hosts || count > room_for_ranges) return too_many_hosts();
        room_for_ranges -= count;
        auto named = parse_host_option(word);
        if (!named) return fail("not a host name");
        std::ranges::move(*named, std::back_inserter(hosts));
    }
    return hosts;
}

Result<RankHost> rank_of_line(std::string_view line) {
    const auto words = settings_words(line);
    const auto equals = words.size() < 2 ? std::string::npos : words[1].find('=');
    if (equals == std::string::npos || words[0] != "rank") return fail("not a rank's line");
    const auto rank = parse_number<int>(std::string_view(words[1]).substr(0, equals));
    if (!rank || *rank < 0 || *rank >= max_job_size)
        return fail(fmt::format("not a rank number below {}", max_job_size));
    if (!std::all_of(words.begin() + 2, words.end(), [](const std::string& word) {
            return word.contains('=') || word.find_first_not_of("0123456789,-:;*") == std::string::npos;
        })) {
        return fail("unexpected text after the host");
    }
    auto host = words[1].substr(equals + 1);
    if (host.starts_with("+n") && parse_number<int>(std::string_view(host).substr(2)))
        return RankHost{*rank, ""};
    if (!is_host_name(host)) return fail("not a host name");
    return RankHost{*rank, std::move(host)};
}

}  // namespace

Result<std::vector<std::string>> parse_host_option(std::string_view list) {
    RANKTOP_LET(entries, expand_hosts(list));
    std::vector<std::string> hosts;
    std::unordered_set<std::string_view> seen;
    for (const auto& entry : entries) {
        const auto host = without_count(entry);
        if (!host || !is_host_name(*host))
            return fail(fmt::format("'{}' is not a host or HOST:COUNT", entry),
                        "write hosts like a,b or node[01-04]");
        if (seen.insert(*host).second) hosts.emplace_back(*host);
    }
    if (hosts.empty()) return fail("no host is named", "write hosts like a,b or node[01-04]");
    return hosts;
}

Result<std::vector<std::string>> parse_hostfile(std::string_view text, std::string_view name) {
    std::vector<std::string> hosts;
    std::unordered_set<std::string> seen;
    std::size_t room_for_ranges = 2 * max_hosts;
    RANKTOP_LET(lines, lines_of(text, name));
    for (const auto& line : lines) {
        const auto named = hosts_of_line(line.text, room_for_ranges);
        if (!named) return bad_line(name, line, named.error(), hostfile_form);
        for (const auto& host : *named) {
            if (seen.insert(host).second) hosts.push_back(host);
        }
        if (hosts.size() > max_hosts) return bad_line(name, line, too_many_hosts().error());
    }
    if (hosts.empty()) return fail(fmt::format("{} names no host", name), std::string(hostfile_form));
    return hosts;
}

Result<std::vector<RankHost>> parse_rankfile(std::string_view text, std::string_view name) {
    std::vector<RankHost> ranks;
    std::map<int, int> line_of_rank;
    std::unordered_set<std::string> hosts;
    RANKTOP_LET(lines, lines_of(text, name));
    for (const auto& line : lines) {
        auto rank = rank_of_line(line.text);
        if (!rank) return bad_line(name, line, rank.error(), rankfile_form);
        const auto [earlier, added] = line_of_rank.emplace(rank->rank, line.number);
        if (!added) {
            return bad_line(name, line,
                            {fmt::format("rank {} is on line {} already", rank->rank, earlier->second),
                             "give each rank once"});
        }
        if (hosts.insert(rank->host).second && hosts.size() > max_hosts)
            return bad_line(name, line, too_many_hosts().error());
        ranks.push_back(std::move(*rank));
    }
    if (ranks.empty()) return fail(fmt::format("{} names no rank", name), std::string(rankfile_form));
    std::ranges::sort(ranks, {}, &RankHost::rank);
    return ranks;
}

Result<std::vector<std::string>> read_hostfile(const std::string& path) {
    RANKTOP_LET(text, read_typed_file(path, max_megabytes));
    return parse_hostfile(text, path);
}

Result<std::vector<RankHost>> read_rankfile(const std::string& path) {
    RANKTOP_LET(text, read_typed_file(path, max_megabytes));
    return parse_rankfile(text, path);
}

}  // namespace ranktop::launch
