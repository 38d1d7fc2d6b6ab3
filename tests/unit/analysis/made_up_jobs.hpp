#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/snapshot.hpp"

namespace ranktop::made_up {

inline FrameRef frame(std::string function, std::string file, int line) {
    return FrameRef({.function = std::move(function), .file = std::move(file), .line = line});
}

/// `name@library` or `name@library:line`, where the line is one of /job/solver.c. A name that is a number is
/// the offset of an unnamed frame.
inline FrameRef native_frame(std::string_view word) {
    const auto at = word.rfind('@');
    const auto place = split(word.substr(at + 1), ':');
    Frame made{.kind = FrameKind::native,
               .function = std::string(word.substr(0, at)),
               .library = std::string(place.front())};
    made.offset = parse_number<std::uint64_t>(made.function, 16);
    if (made.offset) made.function = std::string(base_name(made.library)) + "+0x" + made.function;
    if (place.size() > 1) {
        made.file = "/job/solver.c";
        made.line = parse_number<int>(place.back());
    }
    return FrameRef(std::move(made));
}

/// A frame for each word. Those with `@` are native, those that start with `_` are in torch, and the others
/// in the user's train.py. A Python word's length is its line.
inline Stack stack(std::string_view words) {
    std::vector<FrameRef> frames;
    for (const auto word : split_words(words)) {
        const auto* file =
            word.starts_with('_') ? "/env/lib/python3.12/site-packages/torch/nn.py" : "/job/train.py";
        frames.push_back(word.contains('@') ? native_frame(word)
                                            : frame(std::string(word), file, static_cast<int>(word.size())));
    }
    return Stack(std::move(frames));
}

inline Variable number(int frame, std::string name, int value) {
    return {.frame = frame,
            .name = std::move(name),
            .type = "int",
            .value = std::to_string(value),
            .number = value};
}

/// `f0 f1 f2 `, and so on.
inline std::string numbered(std::string_view name, int count) {
    std::string words;
    for (int number = 0; number < count; ++number)
        words.append(name).append(std::to_string(number)).append(" ");
    return words;
}

inline Process process(Stack stack) {
    return {.pid = 100,
            .state = State::sleeping,
            .rss_bytes = 3U << 29,
            .command = "python train.py",
            .python_version = "3.12.1",
            .threads = {
                {.tid = 100, .name = "MainThread", .main = true, .gil = false, .stack = std::move(stack)}}};
}

inline Process process(std::string_view words) {
    return process(stack(words));
}

inline Process unreachable() {
    return {.state = State::unreachable, .error = Error{"ssh to n2 timed out", "check that it is up"}};
}

/// Each host has 32 ranks, and pids rise with the rank.
inline Snapshot job(int size, const std::function<Process(int)>& process_of) {
    Snapshot snapshot{
        .job = {.id = "77", .launcher = "torchrun", .size = size, .command = "python train.py"}};
    for (int number = 0; number < size; ++number) {
        auto made = process_of(number);
        if (made.pid) *made.pid += number;
        snapshot.ranks.push_back({number, "n" + std::to_string((number / 32) + 1),
                                  std::make_shared<const Process>(std::move(made))});
    }
    return snapshot;
}

inline Snapshot job(const std::vector<std::string>& stacks) {
    return job(static_cast<int>(stacks.size()), [&](int rank) { return process(stacks[rank]); });
}

/// 64 ranks, of which rank 37 is somewhere else.
inline Snapshot hung_job() {
    auto snapshot = job(64, [](int rank) {
        return process(rank == 37 ? "main train load_batch" : "main train step _reduce _inner _deeper _wait");
    });
    for (auto& rank : snapshot.ranks) rank.still_for = std::chrono::seconds(252);
    snapshot.sources = std::make_shared<const SourceLines>(SourceLines{
        {{"/job/train.py", 10}, {"data = open(path).read()"}}, {{"/job/train.py", 5}, {"advance()", true}}});
    return snapshot;
}

}  // namespace ranktop::made_up
