#include "node/sample/process_reader.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/shell.hpp"
#include "node/target/refusal.hpp"

namespace ranktop::sample {
namespace {

constexpr std::chrono::seconds search_interval{10};

/// How much code the process has mapped. Loading a library changes it.
std::string code_size(const procfs::ProcessDir& process) {
    const auto status = process.read("status").value_or("");
    return std::string(procfs::status_field(status, "VmLib"));
}

}  // namespace

Error blocked_memory_error() {
    return {.cause = "its memory could not be read in time",
            .remedy =
                "if this lasts, it is stuck in the kernel: check its file systems and devices, and the "
                "host's free memory",
            .code = ETIMEDOUT};
}

Process ProcessReader::read_status() {
    auto stat = current_stat();
    if (!stat || !stat_ || stat->image != stat_->image) forget_image();
    stat_ = std::move(stat);
    return outline();
}

Process ProcessReader::read_quiet_threads(const Extras& extras) {
    if (!command_) command_ = quote_command(view().arguments().value_or(std::vector<std::string>{}));
    if (const auto listed = list_python_threads(extras); !listed) {
        auto process = outline();
        process.error = listed.error();
        return process;
    }
    stacks_->read_quiet_threads(extras);
    tasks_ = extras.tasks ? stacks_->read_async_tasks() : std::vector<AsyncTask>{};
    raised_ = extras.evidence ? stacks_->read_raised() : std::nullopt;
    return outcome();
}

Process ProcessReader::read_running_threads(bool may_stop, Deadline deadline) {
    stacks_->read_running_threads(may_stop, deadline);
    return outcome();
}

Result<> ProcessReader::list_threads(const Extras& extras) {
    if (const auto error = read_status().error) return std::unexpected(*error);
    RANKTOP_TRY(list_python_threads(extras));
    stacks_->list_other_threads(extras);
    return {};
}

Result<> ProcessReader::list_python_threads(const Extras& extras) {
    if (stacks_ && stacks_->list_python_threads(extras)) return {};
    RANKTOP_TRY(open_memory());
    find_python();
    stacks_->list_python_threads(extras);
    return {};
}

Result<procfs::Stat> ProcessReader::current_stat() {
    if (!directory_) {
        RANKTOP_LET(directory, procfs::ProcessDir::open(id_.pid));
        RANKTOP_LET(file, Fd::open("stat", O_RDONLY, directory.descriptor()));
        directory_ = std::move(directory);
        stat_file_ = std::move(file);
    }
    auto stat = procfs::parse_stat(procfs::reread(stat_file_));
    if (!stat || stat->id() != id_) return fail_errno("stat", ESRCH);
    if (stat->state() == State::zombie && stat->thread_count > 1) return stat_of_survivor(std::move(*stat));
    if (survivor_) {
        forget_image();
        survivor_.reset();
    }
    return std::move(*stat);
}

Result<procfs::Stat> ProcessReader::stat_of_survivor(procfs::Stat leader) {
    const auto is_alive = [](const Result<procfs::Stat>& stat) {
        return stat && stat->state() != State::zombie;
    };
    if (survivor_) {
        if (auto stat = survivor_->stat(); is_alive(stat)) return stat;
    }
    forget_image();
    survivor_.reset();
    for (const int tid : list_numbered("task", directory_->descriptor()).value_or(std::vector<int>{})) {
        auto thread = procfs::ProcessDir::open(tid);
        if (!thread || !procfs::Task::open(*directory_, tid)) continue;
        if (auto stat = thread->stat(); is_alive(stat)) {
            survivor_ = std::move(*thread);
            return stat;
        }
    }
    return leader;
}

void ProcessReader::forget_image() {
    stacks_.reset();
    memory_.reset();
    command_.reset();
    tasks_.clear();
    waits_ = {};
    python_problem_.reset();
    code_size_without_python_.reset();
}

Result<> ProcessReader::open_memory() {
    if (!memory_) memory_.emplace(view());
    // Any address will do: the kernel checks permission first.
    target::PageCache(*memory_).pointer(target::PageCache::page_size);
    if (memory_->refused()) {
        stacks_.reset();
        return std::unexpected(target::explain_refusal(target::access_facts(view())));
    }
    if (!stacks_)
        stacks_.emplace(SampledProcess{view(), *memory_, caches_->frames, {view(), caches_->modules}, files_},
                        survivor_ ? 0 : id_.pid);
    return {};
}

void ProcessReader::find_python() {
    // The first search nearly always succeeds, and so goes without the size.
    auto size = code_size_without_python_ ? code_size(view()) : "unknown";
    if (size == code_size_without_python_ && Clock::now() < search_again_) return;
    const auto runtime = caches_->runtimes.find(view(), *memory_);
    python_problem_ = runtime ? std::nullopt : std::optional(runtime.error());
    if (runtime && *runtime) {
        stacks_->set_runtime(**runtime);
    } else if (runtime) {
        code_size_without_python_ = std::move(size);
        search_again_ = Clock::now() + search_interval;
    }
}

Process ProcessReader::outcome() {
    auto process = outline();
    process.threads = stacks_->threads();
    process.tasks = tasks_;
    process.raised = raised_;
    waits_.explain(view(), *memory_, process.threads, stacks_->rested_threads());
    // What is merely not there yet, or any more, needs no word beside the native stack.
    if (python_problem_ && python_problem_->code != EAGAIN && !process.threads.empty())
        process.threads.front().gap = "Python frames are missing: the process " + python_problem_->text();
    const auto is_whole = [](const Thread& thread) { return thread.gap.empty(); };
    if (!process.threads.empty() && std::ranges::all_of(process.threads, is_whole)) return process;

    // Whatever went wrong, the cause may be that the process ended or called exec during the read.
    const auto stat = current_stat();
    if (!stat || stat->state() == State::zombie) return read_status();
    if (stat->image != stat_->image || process.threads.empty()) {
        process = read_status();
        if (!process.error)
            process.error =
                Error{.cause = "is ending or starting another program", .remedy = "look again in a moment"};
    }
    return process;
}

Process ProcessReader::outline() const {
    if (!stat_ && stat_.error().code == EMFILE) {
        return {
            .state = State::unreachable,
            .error = Error{.cause = "its host's agent may open no more files",
                           .remedy = "choose fewer ranks with --ranks, or have the limit raised (ulimit -Hn)",
                           .code = EMFILE}};
    }
    if (!stat_ && stat_.error().code != ESRCH && stat_.error().code != ENOENT)
        return {.state = State::unreachable, .error = stat_.error()};
    if (!stat_)
        return {.error =
                    Error{.cause = "has exited", .remedy = "the job's output may say why", .code = ESRCH}};
    static const auto page_size = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    Process process{
        .pid = id_.pid,
        .state = stat_->state(),
        .rss_bytes = stat_->rss_pages * page_size,
        .command = command_.value_or(""),
        .python_version = stacks_ && stacks_->runtime() ? stacks_->runtime()->version.text() : ""};
    if (process.state == State::zombie)
        process.error = Error{.cause = "has exited, and its parent has not noticed",
                              .remedy = "the job's output may say why"};
    return process;
}

}  // namespace ranktop::sample
