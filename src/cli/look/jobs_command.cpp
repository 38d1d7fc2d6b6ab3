#include <unistd.h>

#include "cli/command.hpp"
#include "cli/job/session.hpp"
#include "cli/output.hpp"
#include "view/json/documents.hpp"
#include "view/text/jobs_text.hpp"

namespace ranktop::cli {
namespace {

Result<int> run_jobs(EventLoop& loop, const Options& options) {
    Session session(loop, options);
    RANKTOP_LET(jobs, session.list_jobs());
    if (loop.stopped()) return exit_done;
    return done(
        print(options.wants_json() ? jobs_json(jobs) : jobs_text(jobs, detect_text_style(STDOUT_FILENO))));
}

}  // namespace

Verb jobs_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop jobs                    your jobs here and in Slurm
  ranktop jobs --hosts node[01-04] --format json)";
    return {.name = "jobs",
            .help = "List the jobs that can be found",
            .examples = examples,
            .shared = {Shared::choice},
            .run = run_jobs};
}

}  // namespace ranktop::cli
