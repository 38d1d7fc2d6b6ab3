#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/rank/check_output.hpp"
#include "dist/check/check.hpp"

namespace ranktop::cli {
namespace {

Result<double> read_number(const Arguments& typed, std::string_view flag, double least, double otherwise) {
    if (!typed.has(flag)) return otherwise;
    const auto text = trim(typed.all(flag).back());
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc{} && end == text.end() && std::isfinite(number) && number >= least) return number;
    return bad_usage(fmt::format("{}: '{}' is not a number from {} on", flag, text, least),
                     "write it without a unit");
}

Result<dist::LinkLimits> read_limits(const Arguments& typed) {
    const dist::LinkLimits usual;
    RANKTOP_LET(slower_by, read_number(typed, "--slower-by", 1, usual.slower_by));
    RANKTOP_LET(megabytes, read_number(typed, "--min-bandwidth", 0, usual.min_bandwidth / 1e6));
    RANKTOP_LET(microseconds, read_number(typed, "--max-latency", 0, 0));
    dist::LinkLimits limits{slower_by, megabytes * 1e6};
    if (typed.has("--max-latency")) limits.max_latency = microseconds / 1e6;
    return limits;
}

Result<int> run_check(const Options& options) {
    RANKTOP_LET(limits, read_limits(options.typed));
    const auto environment = Environment::of_this_process();
    RANKTOP_LET(place, dist::read_own_place(environment));
    if (place.launcher == nullptr && !options.wants_json())
        report({"one rank alone tests no network", "start it as you would the job: mpirun ranktop check"});
    const auto publish = [as_json = options.wants_json()](const dist::CheckReport& found) {
        if (const auto printed = print(as_json ? check_json(found) : check_text(found)); !printed)
            report(printed.error());
    };
    return check_job(environment, place, {options.timeout, limits, publish, report, exit_finding});
}

}  // namespace

Verb check_verb() {
    constexpr const char* examples = R"(Examples:
  mpirun ranktop check && mpirun ./solver
  srun --mpi=pmix ranktop check --min-bandwidth 10000 --format json

Start it as you would the job. It verifies the collectives, measures the links between hosts in pairs,
and exits with 3 if a result is wrong or a host is slow or silent.)";
    return {.name = "check",
            .help = "Test MPI and the network of a job before a long run",
            .examples = examples,
            .flags = {{"--timeout", "SECONDS",
                       "How long to wait before naming the ranks that are silent (default 30)"},
                      {"--slower-by", "FACTOR",
                       "A link is slow if good ones carry this many times more (default 3)"},
                      {"--min-bandwidth", "MB/S", "Any link below this is slow (default 20)"},
                      {"--max-latency", "MICROSECONDS", "Any link above this is slow"}},
            .rewrite =
                [](Arguments& typed) {
                    if (!typed.has("--timeout")) typed.add("--timeout", "30");
                },
            .become = run_check};
}

}  // namespace ranktop::cli
