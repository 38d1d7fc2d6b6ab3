#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/session.hpp"
#include "view/json/documents.hpp"
#include "view/text/jobs_text.hpp"

namespace ranktop::cli {

Result<> run_jobs(EventLoop& loop, const Options& options) {
    Session session(loop, options);
    RANKTOP_LET(jobs, session.list_jobs());
    if (loop.stopped()) return {};
    return print(options.format == Format::json ? jobs_json(jobs)
                                                : jobs_text(jobs, detect_text_style(STDOUT_FILENO)));
}

}  // namespace ranktop::cli
