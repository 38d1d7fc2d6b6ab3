#include "cli/watch/alarm.hpp"

#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <tuple>

#include <fmt/core.h>

#include "base/child_process.hpp"
#include "base/unicode.hpp"
#include "cli/job/advice.hpp"
#include "cli/job/drift.hpp"
#include "cli/job/observe.hpp"
#include "cli/job/recorder.hpp"
#include "cli/output.hpp"
#include "cli/recording/report_file.hpp"
#include "model/host_list.hpp"
#include "model/packed_ranks.hpp"
#include "view/json/verdict_json.hpp"
#include "view/text/time_text.hpp"
#include "view/text/verdict_text.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

// A command that hangs too must not keep the allocation.
constexpr auto longest_command = 10min;
// Linux starts no program that has a variable of 128 KiB.
constexpr std::size_t longest_variable = 120'000;

Result<> save_text(const std::string& path, std::string_view text) {
    const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file || !write_all(file.get(), text)) return fail_errno(path);
    return {};
}

Result<> save_recording(const std::string& path, Looks looks) {
    RANKTOP_LET(recorder, Recorder::open(path, *looks.back()));
    for (const auto& look : looks) RANKTOP_TRY(recorder.append(unpacked(look)));
    return recorder.close();
}

Environment facts_of(const Verdict& verdict, const Snapshot& last) {
    auto facts = Environment::of_this_process();
    facts.set("RANKTOP_VERDICT", to_string(verdict.kind));
    facts.set("RANKTOP_CONFIDENCE", verdict.certain ? "certain" : "likely");
    facts.set("RANKTOP_CAUSE", verdict.cause);
    const auto culprits = verdict.culprits.to_string();
    facts.set("RANKTOP_CULPRITS", culprits.size() <= longest_variable
                                      ? culprits
                                      : culprits.substr(0, culprits.rfind(',', longest_variable)));
    facts.set("RANKTOP_HOSTS", compress_hosts(hosts_of(verdict.culprits, last)));
    facts.set("RANKTOP_SUMMARY", printable(verdict.summary));
    facts.set("RANKTOP_JOB", last.job.id);
    facts.set("RANKTOP_SLURM_JOB", last.job.slurm_job);
    return facts;
}

Result<> run_hook(EventLoop& loop, const std::string& command, Environment facts, int output) {
    std::optional<int> status;
    RANKTOP_LET(
        hook,
        ChildProcess::start(
            loop, {.words = {"/bin/sh", "-c", command}, .environment = std::move(facts), .is_users = true},
            {.on_output = [output](std::string_view text) { std::ignore = write_all(output, text); },
             .on_errors = [](std::string_view text) { std::ignore = write_all(STDERR_FILENO, text); },
             .on_exit = [&](int code) { status = code; }}));
    hook->close_input();
    loop.run_until([&] { return status.has_value(); }, Clock::now() + longest_command);
    if (status == 0 || loop.stopped()) return {};
    return fail(status ? fmt::format("the command of --on-hang exited with {}", *status)
                       : "the command of --on-hang did not end in 10 minutes");
}

}  // namespace

Result<Alarm> Alarm::from(const Arguments& typed) {
    RANKTOP_LET(folder, typed.text("--out", "."));
    RANKTOP_LET(command, typed.text("--on-hang"));
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error || ::access(folder.c_str(), W_OK | X_OK) != 0) {
        return fail(fail_errno("a report could not be saved in " + folder, error ? error.value() : errno)
                        .error()
                        .cause,
                    "name a folder that you may write to with --out");
    }
    return Alarm{std::filesystem::canonical(folder, error), command};
}

void Alarm::raise(EventLoop& loop, Session& session, const Options& options, Verdict verdict,
                  Looks looks) const {
    const Snapshot& last = *looks.back();
    const auto drift = job_drift(session, last, Clock::now() + options.timeout);
    add_drift(verdict, drift, last);
    aim_advice(verdict, options.typed);
    const auto json = verdict_json(verdict, last);
    std::ignore =
        print(options.wants_json() ? json : verdict_text(verdict, detect_text_style(STDOUT_FILENO)));

    auto facts = facts_of(verdict, last);
    facts.set("RANKTOP_PID", child ? std::to_string(*child) : "");
    const auto stem = fmt::format("{}/{}-{}", folder, file_stem_of(last.job), file_name_time(last.taken_at));
    const auto save = [&](const char* variable, const char* ending, const auto& write) {
        const auto saved = write(stem + ending);
        facts.set(variable, saved ? stem + ending : "");
        report(saved ? Error{"saved " + stem + ending} : saved.error());
    };
    save("RANKTOP_JSON", ".json", [&](const std::string& path) { return save_text(path, json); });
    save("RANKTOP_RECORDING", ".jsonl.zst",
         [&](const std::string& path) { return save_recording(path, looks); });
    save("RANKTOP_REPORT", ".html",
         [&](const std::string& path) { return save_report(path, report_page(looks, verdict, &drift)); });
    if (command.empty()) return;
    const int output = options.wants_json() ? STDERR_FILENO : STDOUT_FILENO;
    if (const auto ran = run_hook(loop, command, std::move(facts), output); !ran) report(ran.error());
}

}  // namespace ranktop::cli
