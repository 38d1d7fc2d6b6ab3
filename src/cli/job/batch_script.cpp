#include "cli/job/batch_script.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/word_patterns.hpp"
#include "launch/allocation.hpp"
#include "node/procfs/process_dir.hpp"
#include "node/procfs/relations.hpp"

namespace ranktop::cli {
namespace {

std::optional<procfs::Stat> stat_of(int pid) {
    return procfs::parse_stat(read_file(fmt::format("/proc/{}/stat", pid), 1 << 16).value_or(""));
}

/// We and our ancestors below the batch script's own shell. Empty outside a batch script.
std::vector<procfs::Stat> line_below_script() {
    static const Patterns batch_daemons("slurmstepd* pbs_mom res sbatchd");
    const auto environment = Environment::of_this_process();
    if (launch::allocation_of(environment).empty() || launch::slurm_job_of(environment).contains('.'))
        return {};
    std::vector<procfs::Stat> line;
    for (auto process = stat_of(::getpid()); process;) {
        auto parent = stat_of(process->parent);
        if (parent && batch_daemons.match(parent->name)) return line;
        line.push_back(std::move(*process));
        process = std::move(parent);
    }
    return {};
}

bool is_behind_us(int pid) {
    const auto input = read_link(fmt::format("/proc/{}/fd/0", pid));
    return input && input->starts_with("pipe:") &&
           (input == read_link("/proc/self/fd/1") || input == read_link("/proc/self/fd/2"));
}

bool is_all_that_its_parent_awaits(const procfs::Stat& process) {
    const auto parent = procfs::ProcessDir::open(process.parent);
    const auto function = read_file(fmt::format("/proc/{}/wchan", process.parent), 256).value_or("");
    // A `tee` behind us only waits for our output.
    const auto is_idle = [&](int pid) { return pid == process.pid || is_behind_us(pid); };
    return parent && std::ranges::all_of(procfs::children_of(*parent), is_idle) &&
           (function.contains("wait") || function.contains("sigsuspend"));
}

}  // namespace

bool is_in_batch_script() {
    return !line_below_script().empty();
}

bool script_awaits_only_us() {
    const auto line = line_below_script();
    return !line.empty() && std::ranges::all_of(line, is_all_that_its_parent_awaits);
}

}  // namespace ranktop::cli
