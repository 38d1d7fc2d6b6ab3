#include "slurm/restart.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "slurm/queries.hpp"

namespace ranktop::slurm {
namespace {

/// The last word of each line that the command prints and that starts with the word `first`.
std::vector<std::string> values_after(std::string_view first, EventLoop& loop, std::vector<std::string> words,
                                      Deadline deadline) {
    std::vector<std::string> values;
    const auto result = run_command(loop, command(std::move(words)), deadline);
    if (!result) return values;
    for (const auto line : split(result->output, '\n')) {
        const auto fields = split_words(line);
        if (fields.size() > 1 && fields.front() == first) values.emplace_back(fields.back());
    }
    return values;
}

}  // namespace

// Both times are by the controller's clock, and in a form that sorts as text.
bool has_step_from_before_restart(EventLoop& loop, const std::string& job, Deadline deadline) {
    const auto starts = values_after(
        "ranktop", loop, {"squeue", "--noheader", "--steps", "--jobs=" + job, "--format=%j %S"}, deadline);
    if (starts.empty()) return false;
    const auto boot = values_after("BOOT_TIME", loop, {"scontrol", "show", "config"}, deadline);
    return !boot.empty() && std::ranges::min(starts) < boot.front();
}

}  // namespace ranktop::slurm
