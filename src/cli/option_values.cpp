#include "cli/option_values.hpp"

#include <charconv>
#include <set>

#include <fmt/core.h>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "launch/host_files.hpp"
#include "model/host_list.hpp"

namespace ranktop::cli {
namespace {

constexpr double max_seconds = 3600;

template <typename Value>
Result<Value> of_option(std::string_view option, Result<Value> value) {
    if (!value) value.error().cause = fmt::format("{}: {}", option, value.error().cause);
    return value;
}

Result<> read_seconds(std::string_view option, const TypedValues::Text& typed, double least,
                      Duration& duration) {
    if (!typed) return {};
    const auto text = trim(*typed);
    double seconds = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
    const bool in_range = seconds >= least && seconds <= max_seconds;
    if (error != std::errc{} || end != text.data() + text.size() || !in_range) {
        return fail(fmt::format("{}: '{}' is not a number of seconds from {} to {}", option, text, least,
                                max_seconds),
                    "write it like 2 or 0.5");
    }
    duration = from_seconds(seconds);
    return {};
}

Result<int> read_positive(std::string_view option, std::string_view text) {
    if (const auto number = parse_number<int>(trim(text)); number > 0) return *number;
    return fail(fmt::format("{}: '{}' is not a whole number above 0", option, text));
}

Result<> apply_pids(const TypedValues& typed, fleet::Selection& selection) {
    if (typed.prterun_pid) {
        if (!typed.pids.empty())
            return fail("--pid and --prterun-pid cannot be used together", "give one of them");
        RANKTOP_LET(pid, read_positive("--prterun-pid", *typed.prterun_pid));
        selection.pids = {pid};
        selection.pid_is_launcher = true;
    }
    std::set<int> seen;
    for (const auto& list : typed.pids) {
        // As `pgrep` and `pidof` print them.
        auto words = split_words(list, ", \t\r\n");
        if (words.empty()) words.emplace_back();
        for (const auto word : words) {
            RANKTOP_LET(pid, read_positive("--pid", word));
            if (seen.insert(pid).second) selection.pids.push_back(pid);
        }
    }
    return {};
}

Result<> apply_selection(const TypedValues& typed, fleet::Selection& selection) {
    // An unset variable in a script must not turn into the choice of whichever job is there.
    for (const auto& [option, value] : {std::pair{"--job", typed.job},
                                        {"--name", typed.name},
                                        {"--hostfile", typed.hostfile},
                                        {"--rankfile", typed.rankfile},
                                        {"--rsh", typed.rsh}}) {
        if (value && trim(*value).empty()) return fail(fmt::format("{} is empty", option), "give it a value");
    }
    selection.job_id = trim(typed.job.value_or(""));
    selection.name = typed.name.value_or("");
    if (typed.slurm_job) {
        RANKTOP_LET(job, of_option("--slurm-job", slurm::JobStep::parse(*typed.slurm_job)));
        selection.slurm_job = job;
    }
    if (!typed.hosts.empty()) {
        RANKTOP_LET(hosts, of_option("--hosts", launch::parse_host_option(join(typed.hosts, ","))));
        selection.hosts = hosts;
    }
    return apply_pids(typed, selection);
}

}  // namespace

Result<> apply_values(const TypedValues& typed, Options& options) {
    RANKTOP_TRY(apply_selection(typed, options.selection));
    RANKTOP_TRY(read_seconds("--timeout", typed.timeout, 0.1, options.timeout));
    RANKTOP_TRY(read_seconds("--refresh", typed.refresh, options.verb == Options::Verb::once ? 0 : 0.01,
                             options.refresh));
    if (typed.format == "json") {
        options.format = Format::json;
    } else if (typed.format && typed.format != "text") {
        return fail(fmt::format("--format: '{}' is not a format", *typed.format), "use text or json");
    }
    if (typed.repeat) {
        RANKTOP_LET(count, read_positive("--repeat", *typed.repeat));
        options.repeat = count;
    }
    if (typed.ranks) {
        RANKTOP_LET(ranks, of_option("--ranks", RankSet::parse(*typed.ranks)));
        options.ranks = ranks;
    }
    if (typed.rsh) {
        RANKTOP_LET(words, of_option("--rsh", split_command(*typed.rsh)));
        options.rsh = words;
    }
    return {};
}

Result<> apply_files(const TypedValues& typed, fleet::Selection& selection) {
    std::vector<std::string> listed;
    if (typed.hostfile) {
        RANKTOP_LET(hosts, launch::read_hostfile(*typed.hostfile));
        listed = std::move(hosts);
    }
    if (typed.rankfile) {
        RANKTOP_LET(placement, launch::read_rankfile(*typed.rankfile));
        selection.rankfile = real_path_of_file(*typed.rankfile);
        selection.placement = std::move(placement);
        for (const auto& placed : selection.placement) listed.push_back(placed.host);
    }
    std::set<std::string> seen(selection.hosts.begin(), selection.hosts.end());
    for (auto& host : listed) {
        if (!host.empty() && seen.insert(host).second) selection.hosts.push_back(std::move(host));
    }
    return {};
}

}  // namespace ranktop::cli
