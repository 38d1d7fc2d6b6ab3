#include "cli/recording/recorded_job.hpp"

#include <algorithm>

#include "cli/job/batch_script.hpp"

namespace ranktop::cli {

using namespace std::chrono_literals;

RecordedJob::RecordedJob(EventLoop& loop, Session& session, const Options& options)
    : loop_(loop), session_(session), options_(options) {
    if (options.selection.empty() && is_in_batch_script()) awaited_.emplace(session, options, std::nullopt);
}

Result<bool> RecordedJob::attach() {
    if (!awaited_) return session_.attach(Session::Haste::patient);
    RANKTOP_LET(found, await(Deadline::max()));
    if (found || loop_.stopped()) return found;
    return fail("the batch script has started no job", "put 'ranktop record &' before the line that does");
}

Result<> RecordedJob::keep_up() {
    if (!awaited_) return {};
    RANKTOP_TRY(awaited_->search());
    return {};
}

Result<bool> RecordedJob::go_on(Deadline until) {
    if (awaited_) return awaited_->let_go() ? false : await(until);
    if (!options_.selection.slurm_job) return false;
    const auto limit = loop_.at(until, [&] { loop_.stop(); });
    return session_.await_next_job();
}

Result<bool> RecordedJob::await(Deadline until) {
    const auto start = Clock::now();
    until = std::min(until, start + 10min);
    while (awaited_ && !loop_.stopped() && Clock::now() < until) {
        RANKTOP_TRY(awaited_->search());
        if (awaited_->is_attached()) return true;
        if (Clock::now() - start > script_grace && script_awaits_only_us()) break;
        loop_.run_until([] { return false; }, std::min({awaited_->next_search(), Clock::now() + 1s, until}));
    }
    return false;
}

}  // namespace ranktop::cli
