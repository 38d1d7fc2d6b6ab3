#include "store/py_spy.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace ranktop::store {
namespace {

constexpr std::size_t most_known_frames = 100'000;
constexpr std::string_view frame_indent = "    ";

struct DumpedThread {
    Thread thread;
    bool active = false;
    std::vector<FrameRef> frames;  ///< Innermost first.
};

/// `210 (active+gil): "MainThread"`. Without the system's id it starts with Python's, as in `0x7F3A (idle)`.
DumpedThread thread_of(std::string_view heading, std::optional<int> pid) {
    const auto quote = heading.find('"');
    const auto status = heading.substr(0, quote);
    Thread thread{.tid = parse_number<int>(status.substr(0, status.find_first_of(" :"))),
                  .gil = status.contains("gil")};
    if (quote != std::string_view::npos)
        thread.name = heading.substr(quote + 1, heading.rfind('"') - quote - 1);
    thread.main = thread.name == "MainThread" || (pid && thread.tid == pid);
    return {.thread = std::move(thread), .active = status.contains("active")};
}

/// `forward (train.py:7)`, or `forward (train.py)`.
Frame parse_frame(std::string_view line) {
    const auto open = line.find(" (");
    if (open == std::string_view::npos || !line.ends_with(')')) return {.function = std::string(line)};
    auto place = line.substr(open + 2, line.size() - open - 3);
    const auto colon = place.rfind(':');
    const auto number =
        colon == std::string_view::npos ? std::nullopt : parse_number<int>(place.substr(colon + 1));
    if (number) place = place.substr(0, colon);
    return {.function = std::string(line.substr(0, open)), .file = std::string(place), .line = number};
}

}  // namespace

FrameRef PySpyParser::frame_of(std::string_view line) {
    if (const auto known = frames_.find(line); known != frames_.end()) return known->second;
    if (frames_.size() >= most_known_frames) frames_.clear();
    return frames_.emplace(line, FrameRef(parse_frame(line))).first->second;
}

void PySpyParser::parse(std::string_view dump, Process& process) {
    constexpr std::string_view version_mark = "Python v";
    constexpr std::string_view thread_mark = "Thread ";
    std::vector<DumpedThread> threads;
    for (const auto line : split_words(dump, "\r\n")) {
        if (line.starts_with(version_mark)) {
            process.python_version =
                line.substr(0, line.find(' ', version_mark.size())).substr(version_mark.size());
        } else if (line.starts_with(thread_mark)) {
            threads.push_back(thread_of(line.substr(thread_mark.size()), process.pid));
        } else if (!threads.empty() && line.find_first_not_of(' ') == frame_indent.size()) {
            threads.back().frames.push_back(frame_of(trim(line)));
        }
    }
    const auto main = std::ranges::find_if(threads, [](const DumpedThread& one) { return one.thread.main; });
    if (main != threads.end()) std::rotate(threads.begin(), main, main + 1);
    process.state = !threads.empty() && threads.front().active ? State::running : State::sleeping;
    for (auto& [thread, active, frames] : threads) {
        std::ranges::reverse(frames);
        thread.stack = Stack(std::move(frames));
        thread.main = thread.main && process.threads.empty();
        process.threads.push_back(std::move(thread));
    }
}

}  // namespace ranktop::store
