#include "cli/monitor/search.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>

#include <fmt/core.h>

#include "base/errand.hpp"
#include "base/text.hpp"
#include "launch/launchers.hpp"
#include "launch/programs.hpp"
#include "model/sighting.hpp"
#include "node/procfs/process_dir.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cli {
namespace {

using launch::Role;

constexpr std::size_t max_listed = 8;
constexpr int max_command_width = 60;
constexpr std::size_t max_depth = 4096;

struct Match {
    int pid = 0;
    std::string command;
    launch::Program program;
    bool is_rank = false;
    std::set<int> ancestors;
};

std::set<int> ancestors_of(int pid) {
    std::set<int> ancestors;
    while (ancestors.size() < max_depth) {
        const auto process = procfs::ProcessDir::open(pid);
        pid = process ? process->stat().value_or(procfs::Stat{}).parent : 0;
        if (pid <= 0 || !ancestors.insert(pid).second) break;
    }
    return ancestors;
}

bool is_ours(const procfs::ProcessDir& process) {
    struct stat status{};
    return ::geteuid() == 0 || (::fstat(process.descriptor(), &status) == 0 && status.st_uid == ::geteuid());
}

std::optional<Match> match(int pid, const std::string& name) {
    const auto process = procfs::ProcessDir::open(pid);
    if (!process || !is_ours(*process)) return std::nullopt;
    const auto arguments = process->arguments().value_or(std::vector<std::string>{});
    auto command = join(arguments, " ");
    if (!command.contains(name)) return std::nullopt;
    const Environment environment(process->read("environ").value_or(""));
    auto program = launch::recognise_program(arguments);
    // Another monitor may have been given the same name.
    const bool looks_for_it =
        program.role == Role::wrapper && command.contains("ranktop") && command.contains("--name");
    if (looks_for_it || environment.has(own_process_variable)) return std::nullopt;
    return Match{pid, std::move(command), std::move(program), !launch::read_claims(environment).empty(),
                 ancestors_of(pid)};
}

/// Reading a command takes a lock that a stuck process may hold for ever. Another thread then takes over.
std::vector<Match> find_matches(const std::string& name, Deadline deadline) {
    struct Search {
        std::mutex mutex;
        std::vector<int> pids;
        std::vector<Match> matches;

        std::optional<int> take() {
            const std::scoped_lock lock(mutex);
            if (pids.empty()) return std::nullopt;
            const int pid = pids.back();
            pids.pop_back();
            return pid;
        }
    };
    const auto search = std::make_shared<Search>();
    search->pids = list_numbered("/proc").value_or(std::vector<int>{});
    const auto around_us = ancestors_of(::getpid());
    std::erase_if(search->pids, [&](int pid) { return pid == ::getpid() || around_us.contains(pid); });
    const auto work = [search, name] {
        while (const auto pid = search->take()) {
            auto found = match(*pid, name);
            const std::scoped_lock lock(search->mutex);
            if (found) search->matches.push_back(std::move(*found));
        }
    };
    while (!Errand(work).wait(std::min(deadline, Clock::now() + std::chrono::seconds(1))) &&
           Clock::now() < deadline) {
    }
    const std::scoped_lock lock(search->mutex);
    return search->matches;
}

void keep_likeliest(std::vector<Match>& matches) {
    std::set<int> above_matches;
    for (const auto& found : matches) above_matches.insert(found.ancestors.begin(), found.ancestors.end());
    std::erase_if(matches, [&](const Match& found) {
        return found.program.role == Role::wrapper && above_matches.contains(found.pid);
    });

    std::set<int> pids;
    for (const auto& found : matches) pids.insert(found.pid);
    std::erase_if(matches, [&](const Match& found) {
        return std::ranges::any_of(found.ancestors, [&](int ancestor) { return pids.contains(ancestor); });
    });

    // Such as an editor on the script, or `tail` on its log.
    const auto only_mentions_it = [](const Match& found) { return found.program.role == Role::utility; };
    if (!std::ranges::all_of(matches, only_mentions_it)) std::erase_if(matches, only_mentions_it);
    std::ranges::sort(matches, {}, &Match::pid);
}

}  // namespace

Result<std::vector<int>> find_processes_named(const std::string& name, Deadline deadline) {
    auto matches = find_matches(name, deadline);
    keep_likeliest(matches);
    std::vector<int> pids;
    std::ranges::transform(matches, std::back_inserter(pids), &Match::pid);
    if (matches.size() == 1 || std::ranges::all_of(matches, &Match::is_rank)) return pids;
    std::vector<std::string> listed;
    for (const auto& found : std::span(matches).first(std::min(matches.size(), max_listed))) {
        const auto label =
            Line(command_label(found.command, max_command_width)).cut_end(max_command_width, ascii_glyphs);
        listed.push_back(fmt::format("{} ({})", found.pid, label.text()));
    }
    if (matches.size() > max_listed) listed.emplace_back("...");
    return fail(fmt::format("'{}' is ambiguous, as {} processes have it in their command: {}", name,
                            matches.size(), join(listed, ", ")),
                fmt::format("choose one, as in: --pid {}", matches.front().pid));
}

}  // namespace ranktop::cli
