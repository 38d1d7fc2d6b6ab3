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

std::unexpected<Error> no_python() {
    return fail("runs no Python", "choose a job or process that runs CPython 3.6 or later");
}

}  // namespace

Process ProcessReader::read_status() {
    auto stat = current_stat();
    if (!stat || !stat_ || stat->image != stat_->image) {
        python_.reset();
        memory_.reset();
        command_.reset();
        code_size_without_python_.reset();
    }
    stat_ = std::move(stat);
    return outline();
}

Process ProcessReader::read_quiet_threads() {
    if (!command_) command_ = quote_command(directory_->arguments().value_or(std::vector<std::string>{}));
    if (python_ && python_->read_quiet_threads()) return outcome({});
    python_.reset();
    const auto found = find_python();
    if (found) python_->read_quiet_threads();
    return outcome(found);
}

Process ProcessReader::read_running_threads(bool may_stop, Deadline deadline) {
    python_->read_running_threads(may_stop, deadline);
    return outcome({});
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
    return std::move(*stat);
}

Result<> ProcessReader::find_python() {
    // The first search nearly always succeeds, and so goes without the size.
    auto size = code_size_without_python_ ? code_size(*directory_) : "unknown";
    if (size == code_size_without_python_ && Clock::now() < search_again_) return no_python();
    if (!memory_) memory_.emplace(*directory_);
    // Any address will do: the kernel checks permission first.
    target::PageCache(*memory_).pointer(target::PageCache::page_size);
    if (memory_->refused())
        return std::unexpected(target::explain_refusal(target::access_facts(*directory_)));

    RANKTOP_LET(runtime, caches_->runtimes.find(*directory_, *memory_));
    if (!runtime) {
        code_size_without_python_ = std::move(size);
        search_again_ = Clock::now() + search_interval;
        return no_python();
    }
    python_.emplace(PythonProcess{*directory_, *memory_, caches_->frames, *runtime});
    return {};
}

Process ProcessReader::outcome(const Result<>& read) {
    auto process = outline();
    if (python_) process.threads = python_->threads();
    const auto is_whole = [](const Thread& thread) { return thread.gap.empty(); };
    if (!process.threads.empty() && std::ranges::all_of(process.threads, is_whole)) return process;

    // Whatever went wrong, the cause may be that the process ended or called exec during the read.
    const auto stat = current_stat();
    if (!stat || stat->state() == State::zombie) return read_status();
    if (stat->image != stat_->image) {
        process = read_status();
        process.error =
            Error{.cause = "is ending or starting another program", .remedy = "look again in a moment"};
    } else if (!read) {
        process.error = read.error();
    } else if (process.threads.empty()) {
        process.error = Error{.cause = "its Python runs no code now: it is starting, shutting down or idle",
                              .remedy = "look again in a moment"};
    }
    return process;
}

Process ProcessReader::outline() const {
    if (!stat_ && stat_.error().code != ESRCH && stat_.error().code != ENOENT)
        return {.state = State::unreachable, .error = stat_.error()};
    if (!stat_)
        return {.error =
                    Error{.cause = "has exited", .remedy = "the job's output may say why", .code = ESRCH}};
    static const auto page_size = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    Process process{.pid = id_.pid,
                    .state = stat_->state(),
                    .rss_bytes = stat_->rss_pages * page_size,
                    .command = command_.value_or(""),
                    .python_version = python_ ? python_->version().text() : ""};
    if (process.state == State::zombie)
        process.error = Error{.cause = "has exited, and its parent has not noticed",
                              .remedy = "the job's output may say why"};
    return process;
}

}  // namespace ranktop::sample
