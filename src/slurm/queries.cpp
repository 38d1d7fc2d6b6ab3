#include "slurm/queries.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "slurm/parsers.hpp"

namespace ranktop::slurm {
namespace {

constexpr std::array configuration_variables{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT"};

/// A failure that may pass, as while the controller restarts, has the code EAGAIN.
Result<std::string> ask(EventLoop& loop, std::vector<std::string> words, Deadline deadline) {
    const auto program = words.front();
    auto result = run_command(loop, command(std::move(words)), deadline);
    if (!result && result.error().code == ENOENT) {
        return fail(program + " is not on PATH",
                    "run ranktop on a login node of the cluster, or name the hosts with --hosts");
    }
    if (!result && result.error().code == ETIMEDOUT) {
        return std::unexpected(Error{
            fmt::format("Slurm did not answer {} in time", program),
            "check the controller with 'scontrol ping', raise --timeout, or name the hosts with --hosts",
            EAGAIN});
    }
    if (!result) return std::unexpected(result.error());
    if (result->status != 0) {
        return std::unexpected(
            Error{fmt::format("{} failed: {}", program, complaint(result->errors)),
                  "check the controller with 'scontrol ping', or name the hosts with --hosts", EAGAIN});
    }
    return std::move(result->output);
}

Result<std::vector<Allocation>> list_jobs(EventLoop& loop, std::string filter, Deadline deadline) {
    const auto format = fmt::format("--format={}", allocation_format);
    RANKTOP_LET(text, ask(loop, {"squeue", "--noheader", "--all", std::move(filter), format}, deadline));
    return parse_allocations(text);
}

}  // namespace

Result<JobStep> JobStep::parse(std::string_view text) {
    const auto parts = split(trim(text), '.');
    const auto separator = parts[0].find_first_of("_+");
    const bool is_job =
        parse_number<unsigned>(parts[0].substr(0, separator)) > 0U &&
        (separator == std::string_view::npos || parse_number<unsigned>(parts[0].substr(separator + 1)));
    const bool is_step =
        parts.size() == 1 || (parts.size() == 2 && (parse_number<unsigned>(parts[1]) || parts[1] == "batch"));
    if (!is_job || !is_step) {
        return fail(fmt::format("'{}' is not a Slurm job id", text), "write it like 1234, 1234.0 or 1234_7");
    }
    return JobStep{std::string(parts[0]), std::string(parts.size() == 2 ? parts[1] : "")};
}

bool is_installed() {
    return find_program("squeue").has_value();
}

bool looks_configured() {
    const auto environment = Environment::of_this_process();
    constexpr std::array files{"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                               "/run/slurm/conf/slurm.conf"};
    const auto squeue = find_program("squeue");
    // A site's own build keeps its configuration wherever it was told to.
    return squeue && ((*squeue != "/usr/bin/squeue" && *squeue != "/bin/squeue") ||
                      std::ranges::any_of(configuration_variables,
                                          [&](const char* name) { return environment.has(name); }) ||
                      std::ranges::any_of(files, [](const char* file) { return ::access(file, F_OK) == 0; }));
}

Command command(std::vector<std::string> words) {
    Command command{.words = std::move(words)};
    const auto inherited = command.environment;
    for (const auto* prefix : {"SLURM", "SRUN_", "SQUEUE_", "SCONTROL_", "SACCTMGR_"})
        command.environment.remove_prefixed(prefix);
    for (const auto* name : configuration_variables) {
        if (const auto value = inherited.get(name)) command.environment.set(name, *value);
    }
    command.environment.set(own_process_variable, "1");
    return command;
}

std::string complaint(std::string_view errors) {
    const auto lines = split_words(errors, "\r\n");
    if (lines.empty()) return "it gave no reason";
    auto line = lines.back();
    for (const std::string_view level : {"error: ", "fatal: "}) {
        if (const auto found = line.find(level); found != std::string_view::npos)
            line.remove_prefix(found + level.size());
    }
    return std::string(trim(line));
}

Result<std::vector<Allocation>> jobs_of_user(EventLoop& loop, unsigned user_id, Deadline deadline) {
    return list_jobs(loop, fmt::format("--user={}", user_id), deadline);
}

Result<std::vector<Allocation>> jobs_with_id(EventLoop& loop, const std::string& id, Deadline deadline) {
    auto jobs = list_jobs(loop, "--jobs=" + id, deadline);
    if (!jobs && jobs.error().cause.contains("Invalid job id")) return std::vector<Allocation>{};
    return jobs;
}

Result<std::optional<std::string>> step_of_srun(EventLoop& loop, std::string_view host,
                                                const std::vector<int>& pids, Deadline deadline) {
    RANKTOP_LET(text, ask(loop, {"scontrol", "--oneliner", "show", "step"}, deadline));
    return find_step_of_srun(text, host, pids);
}

Result<std::vector<RankHost>> layout_of_step(EventLoop& loop, const std::string& step, Deadline deadline) {
    RANKTOP_LET(text, ask(loop, {"sattach", "--layout", step}, deadline));
    return parse_layout(text);
}

}  // namespace ranktop::slurm
