#include <sched.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

Fact limits(std::string_view table) {
    constexpr std::array<std::pair<const char*, std::string_view>, 5> rows{{
        {"locked_memory_bytes", "Max locked memory"},
        {"stack_bytes", "Max stack size"},
        {"address_space_bytes", "Max address space"},
        {"open_files", "Max open files"},
        {"processes", "Max processes"},
    }};
    const auto limit = [](std::string_view word) {
        return word == "unlimited" ? Fact(word) : Fact(parse_number<std::uint64_t>(word));
    };
    Fact found;
    for (const auto& [key, label] : rows) {
        const auto at = table.find(label);
        if (at == std::string_view::npos) continue;
        const auto words = split_words(table.substr(at + label.size(), 64));
        if (words.size() >= 2)
            found.set(key, Fact::record({{"soft", limit(words[0])}, {"hard", limit(words[1])}}));
    }
    return found;
}

/// The folders of a process's cgroup and of those above it. The unified hierarchy has no controller's name.
std::vector<std::string> cgroup_folders(std::string_view groups, std::string_view controller) {
    std::vector<std::string> folders;
    for (const auto line : split(groups, '\n')) {
        const auto fields = split(line, ':');
        if (fields.size() < 3 || std::ranges::count(split(fields[1], ','), controller) == 0) continue;
        const auto mount = path_from("/sys/fs/cgroup", controller);
        // In a container the mount is the group itself, and only the last of these exists.
        for (std::string path(line.substr(fields[0].size() + fields[1].size() + 2)); !path.empty();
             path = folder_of(path)) {
            folders.push_back(mount + path);
        }
        folders.push_back(mount);
    }
    return folders;
}

Fact cgroup_limits(const Viewpoint& viewpoint) {
    // The first version spells "no limit" as a huge number.
    constexpr double no_limit = 1e18;
    const auto& machine = viewpoint.machine;
    const auto groups = viewpoint.proc_file("cgroup");
    double memory = no_limit;
    double cpus = no_limit;
    const auto lower = [](double& least, std::optional<std::uint64_t> amount,
                          std::optional<std::uint64_t> per) {
        if (amount && per > 0U)
            least = std::min(least, static_cast<double>(*amount) / static_cast<double>(*per));
    };
    for (const auto& folder : cgroup_folders(groups, "")) {
        lower(memory, machine.number(folder + "/memory.max"), 1);
        const auto quota = machine.line(folder + "/cpu.max");
        const auto words = split_words(quota);
        if (words.size() == 2)
            lower(cpus, parse_number<std::uint64_t>(words[0]), parse_number<std::uint64_t>(words[1]));
    }
    for (const auto& folder : cgroup_folders(groups, "memory"))
        lower(memory, machine.number(folder + "/memory.limit_in_bytes"), 1);
    for (const auto& folder : cgroup_folders(groups, "cpu"))
        lower(cpus, machine.number(folder + "/cpu.cfs_quota_us"),
              machine.number(folder + "/cpu.cfs_period_us"));
    const auto limit = [](double value) { return value < no_limit ? Fact(value) : Fact("unlimited"); };
    return Fact::record({{"memory_bytes", limit(memory)}, {"cpus", limit(cpus)}});
}

Fact usable_cpus(int pid) {
    std::array<cpu_set_t, 8> mask{};
    if (::sched_getaffinity(pid, sizeof mask, mask.data()) != 0) return {};
    return CPU_COUNT_S(sizeof mask, mask.data());
}

Fact variables(const Environment& environment) {
    std::map<std::string_view, std::string_view> sorted;
    for (const std::string_view entry : environment.entries())
        sorted.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
    auto record = Fact::record();
    for (const auto& [name, value] : sorted) record.add(name, value);
    return record;
}

}  // namespace

Outcome probe_process(const Viewpoint& viewpoint, Fact& facts) {
    facts.set("usable_cpus", usable_cpus(viewpoint.pid));
    facts.set("limits", limits(viewpoint.proc_file("limits")));
    facts.set("cgroup", cgroup_limits(viewpoint));
    auto modules = Fact::list();
    for (const auto name : split_words(viewpoint.environment.get("LOADEDMODULES").value_or(""), ":"))
        modules.add(name);
    facts.set("modules", std::move(modules));
    facts.set("envs", variables(viewpoint.environment));
    return Presence::present;
}

}  // namespace ranktop::probe
