#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/child_process.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/embedded.hpp"
#include "cli/look/live_screens.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto max_start_time = 60s;

/// RHEL 8 has no python3 unless that was asked for, but always has the 3.6 on which its own tools run.
Result<std::string> find_python() {
    constexpr const char* of_red_hat = "/usr/libexec/platform-python";
    if (find_program("python3")) return "python3";
    if (::access(of_red_hat, X_OK) == 0) return of_red_hat;
    return fail("the demo needs python3, which is not on PATH",
                "install Python 3.6 or later, or try 'module load python'; only the demo needs it");
}

/// The demo's job. Its launcher ends the ranks and removes the folder when its input closes, so that nothing
/// stays even if we are killed.
class DemoJob {
public:
    DemoJob() = default;
    DemoJob(const DemoJob&) = delete;
    DemoJob& operator=(const DemoJob&) = delete;

    ~DemoJob() {
        if (launcher_) {
            launcher_->close_input();
            launcher_->wait(Clock::now() + 10s);
        }
        std::error_code ignored;
        if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
    }

    /// Returns once the job hangs.
    Result<> start(EventLoop& loop) {
        RANKTOP_LET(python, find_python());
        RANKTOP_TRY(write_files());
        RANKTOP_LET(launcher,
                    ChildProcess::start(
                        loop, {.words = {python, "-B", folder_ + "/launch.py", std::to_string(::getpid())}},
                        {.on_output = [this](std::string_view) { hangs_ = true; },
                         .on_errors = [this](std::string_view text) { errors_ += text; },
                         .on_exit = [this](int) { exited_ = true; }}));
        launcher_ = std::move(launcher);
        const ProgressLine line(loop, [] { return "starting a small job that will hang"; });
        loop.run_until([this] { return hangs_ || exited_; }, Clock::now() + max_start_time);
        if (hangs_ || loop.stopped()) return {};
        const auto lines = split_words(errors_, "\n");
        return fail(
            "the demo's job did not start: " + std::string(lines.empty() ? "it took too long" : lines.back()),
            "check that " + python + " works and is 3.6 or later");
    }

    [[nodiscard]] const std::string& folder() const { return folder_; }

private:
    Result<> write_files() {
        for (const auto& parent :
             {Environment::of_this_process().text("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
            auto folder = parent + "/ranktop-demo-XXXXXX";
            if (!parent.starts_with('/') || ::mkdtemp(folder.data()) == nullptr) continue;
            folder_ = std::move(folder);
            break;
        }
        if (folder_.empty())
            return fail("cannot make a folder for the demo", "set TMPDIR to one that you may write to");
        for (const auto& [name, bytes] : demo_files()) {
            RANKTOP_LET(file, Fd::open(folder_ + '/' + std::string(name), O_WRONLY | O_CREAT | O_EXCL));
            if (const auto written = write_all(file.get(), bytes); !written)
                return fail_errno(folder_, written.error().code);
        }
        return {};
    }

    std::string folder_;
    std::unique_ptr<ChildProcess> launcher_;
    std::string errors_;
    bool hangs_ = false;
    bool exited_ = false;
};

Result<int> run_demo(EventLoop& loop, const Options& options) {
    DemoJob job;
    RANKTOP_TRY(job.start(loop));
    if (loop.stopped()) return exit_done;
    auto on_demo = options;
    on_demo.selection = {.name = job.folder(), .hosts = {"localhost"}};
    on_demo.rsh.clear();
    return run_live(loop, on_demo);
}

}  // namespace

Verb demo_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop demo                    on the live screen
  ranktop demo | cat              as text

It needs python3, and uses MPI if mpirun is on PATH.)";
    return {.name = "demo",
            .help = "Start a small job that hangs, show it, and clean up",
            .examples = examples,
            .shared = {Shared::ranks, Shared::stacks},
            .flags = {no_verdict_flag},
            .run = run_demo};
}

}  // namespace ranktop::cli
