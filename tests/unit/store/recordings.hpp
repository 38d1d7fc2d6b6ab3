#pragma once

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "analysis/made_up_jobs.hpp"
#include "base/fd.hpp"
#include "model/comm.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"
#include "store/frames.hpp"
#include "store/reader.hpp"
#include "store/writer.hpp"

namespace ranktop::store {

class ScratchFile {
public:
    explicit ScratchFile(std::string_view bytes = {}) {
        const Fd made(::mkstemp(path_.data()));
        put(bytes);
    }
    ~ScratchFile() { ::unlink(path_.c_str()); }
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string bytes() const { return read_file(path_, std::size_t{1} << 30).value(); }
    void append(std::string_view bytes) const { std::ofstream(path_, std::ios::app) << bytes; }
    void put(std::string_view bytes) const {
        // Emptying a file before it is written makes ext4 wait for the disk.
        const auto file = Fd::open(path_, O_WRONLY);
        EXPECT_TRUE(write_all(file->get(), bytes));
        EXPECT_EQ(::ftruncate(file->get(), static_cast<off_t>(bytes.size())), 0);
    }

private:
    std::string path_ = testing::TempDir() + "ranktop-XXXXXX";
};

inline WallClock::time_point second(int number) {
    return WallClock::time_point(std::chrono::milliseconds(1'800'000'000'123)) + std::chrono::seconds(number);
}

/// Two ranks, of which the first is in another function in each sample.
inline Snapshot moving_job(int step) {
    auto snapshot = made_up::job({"main f" + std::to_string(step % 7), "main wait"});
    snapshot.taken_at = second(step);
    snapshot.ranks[1].still_for = std::chrono::seconds(step);
    return snapshot;
}

inline std::vector<Snapshot> series(int count, const std::function<Snapshot(int)>& make = moving_job) {
    std::vector<Snapshot> snapshots;
    snapshots.reserve(count);
    for (int step = 0; step < count; ++step) snapshots.push_back(make(step));
    return snapshots;
}

/// Gives the file's size after each sample.
inline std::vector<std::uint64_t> record(const ScratchFile& file, const std::vector<Snapshot>& snapshots,
                                         const WriterOptions& options = {}) {
    auto writer = Writer::open(file.path(), snapshots.front(), options).value();
    std::vector<std::uint64_t> sizes;
    for (const auto& snapshot : snapshots) {
        EXPECT_TRUE(writer.append(snapshot, {}));
        sizes.push_back(writer.bytes());
    }
    return sizes;
}

template <typename Value>
bool same_value(const std::shared_ptr<const Value>& left, const std::shared_ptr<const Value>& right) {
    return left && right ? *left == *right : left == right;
}

inline bool same(const Snapshot& left, const Snapshot& right) {
    const auto same_rank = [](const Rank& one, const Rank& other) {
        return one.number == other.number && one.host == other.host && one.still_for == other.still_for &&
               same_value(one.process, other.process) && same_value(one.usage, other.usage) &&
               same_value(one.comm, other.comm);
    };
    const auto same_host = [](const auto& one, const auto& other) {
        return one.first == other.first && same_value(one.second, other.second);
    };
    const auto sources = [](const Snapshot& snapshot) {
        return snapshot.sources ? *snapshot.sources : SourceLines();
    };
    return left.job == right.job && left.taken_at == right.taken_at && left.problems == right.problems &&
           left.extras == right.extras && sources(left) == sources(right) &&
           std::ranges::equal(left.ranks, right.ranks, same_rank) &&
           std::ranges::equal(left.gpus, right.gpus, same_host);
}

/// The step of each sample that can be read. Each must be exactly what was recorded at its time.
inline std::vector<int> steps_in(Reader& reader, const std::vector<Snapshot>& recorded) {
    std::vector<int> steps;
    for (std::size_t index = 0; index < reader.moments().size(); ++index) {
        const auto snapshot = reader.read(index);
        if (!snapshot) continue;
        const auto step = static_cast<int>(((*snapshot)->taken_at - second(0)) / std::chrono::seconds(1));
        EXPECT_TRUE(same(**snapshot, recorded.at(step))) << step;
        EXPECT_EQ(reader.moments()[index].time, second(step));
        steps.push_back(step);
    }
    return steps;
}

/// From `begin` up to `end`, after `before`.
inline std::vector<int> steps(int begin, int end, std::vector<int> before = {}) {
    for (int step = begin; step < end; ++step) before.push_back(step);
    return before;
}

inline std::string frames_of(const std::vector<std::string>& lines) {
    std::string bytes;
    for (const auto& line : lines) bytes += Compressor().frame_of(line).value();
    return bytes;
}

inline std::string refusal_of(std::string_view bytes) {
    const ScratchFile file(bytes);
    const auto reader = Reader::open(file.path());
    return reader ? "it opens" : reader.error().cause;
}

}  // namespace ranktop::store
