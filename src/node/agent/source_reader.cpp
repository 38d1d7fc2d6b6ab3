#include "node/agent/source_reader.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "node/agent/source_blocks.hpp"
#include "node/procfs/start_time.hpp"

namespace ranktop::agent {
namespace {

constexpr std::size_t max_file_size = std::size_t{4} << 20;
constexpr std::size_t max_lines_remembered = 20'000;
constexpr std::size_t max_stacks_remembered = 1'000;

struct SourceFile {
    std::string text;
    bool edited = false;
};

SourceFile read_source(const std::string& file, ProcessId process) {
    // The name comes from the target: merely opening a device or a pipe could have an effect.
    const auto path = "/proc/" + std::to_string(process.pid) + "/root" + file;
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    // The allowance covers the rounding of start times and a file server's clock.
    return {.text = read_file(path, max_file_size).value_or(""),
            .edited =
                static_cast<double>(status.st_mtime) > procfs::seconds_since_epoch(process.start_time) + 0.5};
}

SourceReader::Found read_lines(std::vector<std::pair<SourcePlace, ProcessId>> wanted) {
    std::ranges::sort(wanted);
    SourceReader::Found found;
    SourceFile source;
    std::vector<std::string_view> lines;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const auto& [place, process] = wanted[i];
        if (i == 0 || place.file != wanted[i - 1].first.file) {
            source = read_source(place.file, process);
            if (source.text.starts_with("\xef\xbb\xbf")) source.text.erase(0, 3);
            lines = split(source.text, '\n');
        }
        if (place.line < 1 || static_cast<std::size_t>(place.line) > lines.size()) continue;
        auto line = line_in_context(lines, place.line - 1);
        line.edited = source.edited;
        if (!line.text.empty()) found.emplace_back(place, std::move(line));
    }
    return found;
}

}  // namespace

struct SourceReader::Batch {
    std::mutex mutex;
    std::condition_variable done;
    std::optional<Found> found;
};

void SourceReader::want(ProcessId id, const Process& process) {
    if (asked_.size() > max_lines_remembered && !running_) asked_.clear();
    if (stacks_seen_.size() > max_stacks_remembered) stacks_seen_.clear();
    const auto want_lines_of = [&](const Stack& stack) {
        if (!stacks_seen_.insert(stack).second) return;
        for (const auto& frame : stack.frames()) {
            if (!frame->line || !frame->file.starts_with('/')) continue;
            SourcePlace place{frame->file, *frame->line};
            if (asked_.insert(place).second) waiting_.emplace_back(std::move(place), id);
        }
    };
    for (const auto& thread : process.threads) want_lines_of(thread.stack);
    if (process.raised) want_lines_of(process.raised->stack);
}

SourceReader::Found SourceReader::take(Deadline deadline) {
    if (running_) {
        deadline = Clock::now();  // It has been late once, so it may hang: it gets no more of our time.
    } else if (!waiting_.empty()) {
        running_ = std::make_shared<Batch>();
        std::thread([batch = running_, wanted = std::exchange(waiting_, {})] {
            auto found = read_lines(wanted);
            const std::scoped_lock lock(batch->mutex);
            batch->found = std::move(found);
            batch->done.notify_one();
        }).detach();
    }
    const auto batch = running_;
    if (!batch) return {};
    std::unique_lock lock(batch->mutex);
    if (!batch->done.wait_until(lock, deadline, [&] { return batch->found.has_value(); })) return {};
    running_.reset();
    return std::move(*batch->found);
}

}  // namespace ranktop::agent
